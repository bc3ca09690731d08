#pragma once

#include <map>
#include <string>
#include <string_view>

#include "server/net/address.h"

namespace looplab::loadtests {

// By name, spelt as in "Content-Type".
using HeaderMap = std::map<std::string, std::string>;

// Adds a "Name: value" line. Throws, without quoting the value, if it is not one.
void add_header(HeaderMap& headers, std::string_view line);

// A URL to send requests to.
struct Target {
  // Throws if it is not a plain http URL. A user and password become an Authorization header.
  static Target parse(std::string_view url);

  // Picks the first of the host's addresses that accepts a connection, or throws with the cause.
  void find_address();

  std::string origin() const;
  std::string path() const { return path_and_query.substr(0, path_and_query.find('?')); }
  std::string without_secrets() const;  // no password and no query value: fit to save or show

  std::string host;
  std::uint16_t port = 80;
  std::string path_and_query;
  HeaderMap headers;
  Address address;
};

}  // namespace looplab::loadtests
