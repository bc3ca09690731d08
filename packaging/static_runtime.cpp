// What the static program has in place of shared libraries.

// fmt has no static archive, so its compiled part is made here, from its headers.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
#include <nss.h>

template std::locale fmt::detail::locale_ref::get<std::locale>() const;

namespace {

// glibc has these two resolvers built in. Any other that nsswitch.conf names would be loaded from
// the machine's own glibc, which need not match.
[[maybe_unused]] const int kResolversChosen = __nss_configure_lookup("hosts", "files dns");

}  // namespace
