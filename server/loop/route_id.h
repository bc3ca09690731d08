#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace looplab {

// What the loop's time is charged to: one of these two, or a route from RouteNames::add.
enum class RouteId : std::uint16_t {
  server,       // work for no request, such as accepting connections
  not_running,  // the process was suspended, or waited for a CPU
};

// Gives each route a small number, so that a table by route is an array. Add them all before
// serving; from then on any thread may read it.
class RouteNames {
 public:
  // The same name always gets the same id.
  RouteId add(std::string_view name) {
    auto place = std::ranges::find(names_, name);
    if (place == names_.end()) place = names_.emplace(place, name);
    return static_cast<RouteId>(place - names_.begin());
  }

  std::string_view operator[](RouteId id) const { return names_[static_cast<std::size_t>(id)]; }
  std::size_t size() const { return names_.size(); }

 private:
  std::vector<std::string> names_{"(server)", "(not running)"};
};

}  // namespace looplab
