#include "loadtests/client/target.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <unistd.h>
#include <boost/url/authority_view.hpp>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

std::string base64(const std::string& bytes) {
  std::string encoded(4 * ((bytes.size() + 2) / 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return encoded;
}

// Escapes only what cannot stand in a request line, and sends the rest as it was typed.
std::string request_target(std::string_view typed) {
  std::string target = typed.starts_with('/') ? "" : "/";
  for (const unsigned char byte : typed.substr(0, typed.find('#'))) {
    target += byte > ' ' && byte < 0x7F ? std::string(1, static_cast<char>(byte))
                                        : fmt::format("%{:02X}", byte);
  }
  return target;
}

std::string_view without_scheme(std::string_view url) {
  const std::size_t end = url.find("://");
  if (end == std::string_view::npos || end > url.find_first_of("/?")) return url;
  std::string scheme{url.substr(0, end)};
  for (char& letter : scheme) letter = static_cast<char>(std::tolower(letter));
  if (scheme == "http") return url.substr(end + 3);
  throw std::runtime_error{fmt::format(
      "{} URLs are not supported; give the server's plain http:// address, behind any TLS proxy",
      printable(scheme))};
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

void add_header(HeaderMap& headers, std::string_view line) {
  const std::size_t colon = line.find(':');
  std::string name{line.substr(0, colon)};
  const std::string value{trimmed(line.substr(colon + 1))};
  if (colon == std::string_view::npos || name.empty() ||
      !std::ranges::all_of(name, is_token_character) ||
      value.find_first_of("\r\n") != std::string::npos) {
    throw std::runtime_error{"a header must be one line, as in -H 'Name: value'"};
  }
  // wrk matches names by their exact spelling.
  char previous = '-';
  for (char& letter : name) {
    previous = letter =
        static_cast<char>(previous == '-' ? std::toupper(letter) : std::tolower(letter));
  }
  if (name == "Content-Length" || name == "Transfer-Encoding") {
    throw std::runtime_error{fmt::format("leave out {}; it follows from --body", name)};
  }
  std::string& joined = headers[name];
  joined += (joined.empty() ? "" : name == "Cookie" ? "; " : ", ") + value;
}

Target Target::parse(std::string_view url) {
  const std::string_view rest = without_scheme(trimmed(url));
  const std::size_t authority_end = std::min(rest.find_first_of("/?#"), rest.size());
  const auto authority = boost::urls::parse_authority(rest.substr(0, authority_end));
  if (!authority || authority->encoded_host().empty() ||
      (authority->has_port() && authority->port_number() == 0)) {
    throw std::runtime_error{"a URL has no valid host and port; write it as http://HOST:PORT/PATH"};
  }
  Target target{.host = authority->host(),
                .path_and_query = request_target(rest.substr(authority_end))};
  if (authority->has_port()) target.port = authority->port_number();
  target.headers["Host"] = std::string_view{authority->encoded_host_and_port()};
  if (authority->has_userinfo()) {
    target.headers["Authorization"] =
        "Basic " + base64(authority->user() + ':' + authority->password());
  }
  return target;
}

void Target::find_address() {
  int error = 0;
  for (const Address& candidate : resolve(host, port)) {
    address = candidate;
    error = try_connecting(candidate);
    if (error == 0) return;
  }
  throw std::runtime_error{fmt::format("cannot connect to {}: {}", origin(), std::strerror(error))};
}

std::string Target::origin() const { return fmt::format("http://{}:{}", host, port); }

std::string Target::without_secrets() const {
  return origin() + path() + (path().size() < path_and_query.size() ? "?..." : "");
}

}  // namespace looplab::loadtests
