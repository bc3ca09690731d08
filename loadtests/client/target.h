#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "loadtests/client/headers.h"
#include "loadtests/client/tls.h"
#include "server/net/address.h"

namespace looplab::loadtests {

// A path and query with only what cannot stand in a request line escaped, and the rest as typed.
std::string request_target(std::string_view typed);

struct CannotConnect : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A URL to send requests to, and the headers to send there.
struct Target {
  // Throws if it is not an http or https URL. A user and password become an Authorization header.
  static Target parse(std::string_view url, const Trust& trust = {});

  // Where a Location header leads, if anywhere. On the same host it keeps the address.
  // It keeps the trust wherever it leads.
  std::optional<Target> redirected(std::string_view location) const;

  // Picks the first of the host's addresses that accepts a connection, or throws with the cause.
  void find_address();
  bool refuses_connections() const;  // at that address; a busy server only keeps them waiting

  std::string origin() const;
  std::string path() const { return path_and_query.substr(0, path_and_query.find('?')); }
  std::string without_secrets() const;  // no password and no query value: fit to save or show

  Trust trust;
  std::shared_ptr<SSL_CTX> tls;  // null for plain HTTP
  std::string host;              // an IPv6 address is in brackets
  std::uint16_t port = 0;
  std::string path_and_query;
  Headers headers;
  Address address;
};

}  // namespace looplab::loadtests
