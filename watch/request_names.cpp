#include "watch/request_names.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <optional>
#include <regex>

#include "common/text.h"

namespace looplab::watch {
namespace {

constexpr std::size_t kMostRoutes = 10'000;
constexpr std::size_t kMostSegments = 8;
constexpr std::size_t kLongestSegment = 40;
constexpr std::size_t kLongestName = 200;

// What a programmer would call a route: short words, joined or in camel case, and perhaps a
// version's digit. Anything else is taken for an id or a token.
bool is_made_of_words(std::string_view segment) {
  static const std::regex words{
      ":[A-Za-z_]+[0-9]?|[._]*([a-z]{1,15}|[A-Z][a-z]{2,14})"
      "([-._][a-z]{1,15}|[A-Z][a-z]{2,14}|By|Id|In|Of|To|Up){0,4}[0-9]?"};
  return segment.size() <= kLongestSegment &&
         std::regex_match(segment.begin(), segment.end(), words);
}

std::vector<std::string_view> segments_of(std::string_view path) {
  std::vector<std::string_view> segments = split(path.substr(0, path.find('#')), '/');
  std::erase(segments, "");
  return segments;
}

std::string masked(std::string_view path) {
  const std::vector<std::string_view> segments = segments_of(path);
  std::string text;
  for (std::size_t i = 0; i < std::min(segments.size(), kMostSegments); ++i)
    text.append("/").append(is_made_of_words(segments[i]) ? segments[i] : ":id");
  return segments.size() > kMostSegments ? text + "/..." : text;
}

// How each segment fits, if all do. As in a router, the greater of two fits wins.
enum class Fit { wildcard, parameter, literal };
std::optional<std::vector<Fit>> fit_of(std::string_view pattern,
                                       const std::vector<std::string_view>& path) {
  std::vector<Fit> fits;
  for (const std::string_view part : segments_of(pattern)) {
    const std::size_t open = part.find_first_of(":*");
    const std::string_view segment = fits.size() < path.size() ? path[fits.size()] : "";
    if (open == std::string_view::npos ? segment != part
                                       : !segment.starts_with(part.substr(0, open)))
      return std::nullopt;
    fits.push_back(open == std::string_view::npos ? Fit::literal
                   : part[open] == '*'            ? Fit::wildcard
                                                  : Fit::parameter);
    if (fits.back() == Fit::wildcard) return fits;
  }
  if (fits.size() != path.size()) return std::nullopt;
  fits.push_back(Fit::literal);  // its end
  return fits;
}

}  // namespace

void RequestNames::add_route(const Request& route) {
  if (routes_.size() < kMostRoutes) routes_.emplace(route.method, route.pattern);
}

std::string RequestNames::name_of(const Request& request) const {
  std::string route;
  if (request.pattern.empty()) {
    const std::vector<std::string_view> path = segments_of(request.path);
    std::optional<std::vector<Fit>> best;
    for (const auto& [method, pattern] : routes_) {
      const auto fit = method == request.method ? fit_of(pattern, path) : std::nullopt;
      if (fit >= best) route = fit > best ? pattern : "";  // only the router could break a tie
      best = std::max(best, fit);
    }
    if (route.empty()) route = masked(request.path);
  } else {
    route = masked(request.base) + (request.pattern == "/" ? "" : request.pattern);
  }
  return printable((request.method + ' ' + (route.empty() ? "/" : route)).substr(0, kLongestName));
}

std::string RequestNames::shared_name(const std::vector<Request>& requests) const {
  std::set<std::string> names;
  for (const Request& request : requests) {
    names.insert(name_of(request));
    if (names.size() > 1) return "";
  }
  return names.empty() ? "" : *names.begin();
}

std::string fingerprint_of(std::string_view name) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(name.data()), name.size(), digest);
  return fmt::format("{:02x}", fmt::join(digest, digest + 4, ""));
}

std::string BoundedNames::admit(const std::string& name) {
  if (!name.empty() && names_.size() < kMost) names_.insert(name);
  return name.empty() || names_.contains(name) ? name : "(other)";
}

}  // namespace looplab::watch
