#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace looplab::cli {

// Flags that take a quantity with a unit. What `value` holds now is shown as the default.

// "250us", "50ms", "1.5s", "2m". A bare number is refused: it could mean seconds or milliseconds.
CLI::Option* add_duration(CLI::App& flags, const std::string& name, std::chrono::nanoseconds& value,
                          const std::string& help);

// "512", "64KiB", "256MiB", "1GiB"; K, M and G, alone or with B, mean the same.
CLI::Option* add_size(CLI::App& flags, const std::string& name, std::size_t& value,
                      const std::string& help);

}  // namespace looplab::cli
