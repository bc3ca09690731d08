#pragma once

#include <set>
#include <string>

#include "watch/records.h"

namespace looplab::watch {

// Names one process's requests, as "GET /orders/:id". A name holds no id or token.
class RequestNames {
 public:
  void add_route(const Request& route);  // for requests that do not know their own

  std::string name_of(const Request& request) const;
  std::string shared_name(const std::vector<Request>& requests) const;  // empty if they differ

 private:
  std::set<std::pair<std::string, std::string>> routes_;  // method and pattern
};

// Stands for a name where only sameness matters, since masking can miss a token.
std::string fingerprint_of(std::string_view name);

// Clients choose the paths, so whatever counts by name has to stop somewhere.
class BoundedNames {
 public:
  static constexpr std::size_t kMost = 100;

  std::string admit(const std::string& name);  // or "(other)", once there are too many

 private:
  std::set<std::string> names_;
};

}  // namespace looplab::watch
