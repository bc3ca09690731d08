#include "loadtests/client/target.h"

#include <fmt/format.h>
#include <unistd.h>
#include <boost/url/authority_view.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

// The scheme, which is http if there is none, and the rest.
std::pair<std::string, std::string_view> split_scheme(std::string_view url) {
  const std::size_t end = url.find("://");
  if (end == std::string_view::npos || end > url.find_first_of("/?")) return {"http", url};
  return {lower_case(url.substr(0, end)), url.substr(end + 3)};
}

// 0, or the errno.
int try_connecting(const Address& address) {
  const int socket = ::socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0) return errno;
  const timeval patience{.tv_sec = 3};
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  const int error = connect(socket, address.get(), sizeof address.storage) == 0 ? 0 : errno;
  close(socket);
  return error == EINPROGRESS ? ETIMEDOUT : error;
}

}  // namespace

std::string request_target(std::string_view typed) {
  std::string target = typed.starts_with('/') ? "" : "/";
  for (const unsigned char byte : typed.substr(0, typed.find('#'))) {
    target += byte > ' ' && byte < 0x7F ? std::string(1, static_cast<char>(byte))
                                        : fmt::format("%{:02X}", byte);
  }
  return target;
}

Target Target::parse(std::string_view url, const Trust& trust) {
  const auto [scheme, rest] = split_scheme(trimmed(url));
  if (scheme != "http" && scheme != "https") {
    throw std::runtime_error{"a URL must start with http:// or https://"};
  }
  const std::size_t authority_end = std::min(rest.find_first_of("/?#"), rest.size());
  const auto authority = boost::urls::parse_authority(rest.substr(0, authority_end));
  if (!authority || authority->encoded_host().empty() ||
      (authority->has_port() && authority->port_number() == 0)) {
    throw std::runtime_error{"a URL has no valid host and port; write it as http://HOST:PORT/PATH"};
  }
  const std::uint16_t usual_port = scheme == "https" ? 443 : 80;
  Target target{.trust = trust,
                .tls = scheme == "https" ? tls_context_for(trust) : nullptr,
                .host = lower_case(authority->host()),
                .port = authority->has_port() ? authority->port_number() : usual_port,
                .path_and_query = request_target(rest.substr(authority_end))};
  target.headers.add({"Host", std::string{authority->encoded_host_and_port()}});
  target.headers.add({"User-Agent", "looplab/" LOOPLAB_VERSION});
  target.headers.add({"Accept", "*/*"});
  if (authority->has_userinfo()) {
    target.headers.add(
        {"Authorization", basic_authorization(authority->user() + ':' + authority->password())});
  }
  return target;
}

std::optional<Target> Target::redirected(std::string_view location) const {
  const std::string here = origin() + path();
  const auto base = boost::urls::parse_uri(here);
  const std::string escaped = replace_all(location, " ", "%20");
  const auto reference = boost::urls::parse_uri_reference(escaped);
  boost::urls::url url;
  if (!base || !reference || !boost::urls::resolve(*base, *reference, url)) return std::nullopt;
  try {
    Target next = parse(std::string{url.buffer()}, trust);
    if (next.host != host) return next;
    // Credentials never go to another port in the clear.
    Headers kept = next.origin() == origin() || next.tls ? headers : next.headers;
    if (reference->has_authority()) kept.set(*next.headers.find("Host"));
    if (const Headers::Header* agent = headers.find("User-Agent")) kept.set(*agent);
    next.headers = kept;
    next.address = address.with_port(next.port);
    return next;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void Target::find_address() {
  int error = 0;
  for (const Address& candidate : resolve(host, port)) {
    address = candidate;
    error = try_connecting(candidate);
    if (error == 0) return;
  }
  throw CannotConnect{fmt::format("cannot connect to {}: {}", origin(), std::strerror(error))};
}

bool Target::refuses_connections() const { return try_connecting(address) == ECONNREFUSED; }

std::string Target::origin() const {
  return fmt::format("{}://{}:{}", tls ? "https" : "http", host, port);
}

std::string Target::without_secrets() const {
  return origin() + path() + (path().size() < path_and_query.size() ? "?..." : "");
}

}  // namespace looplab::loadtests
