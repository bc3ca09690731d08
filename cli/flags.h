#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace looplab::cli {

// Declares one command's flags, and keeps CLI11's large headers out of every other file.
// A name without dashes is a positional argument. What `value` holds now is shown as the default.
class Flags {
 public:
  struct Range {
    std::int64_t least;
    std::int64_t most;
  };

  // `command` is what followed "--" on the command line.
  Flags(CLI::App& app, const std::vector<std::string>& command) : app_{app}, command_{command} {}

  void group(const std::string& heading);  // in --help, for the flags that follow

  void text(const std::string& name, std::string& value, const std::string& help);
  void texts(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void toggle(const std::string& name, bool& value, const std::string& help);

  // "250us", "50ms", "1.5s", "2m". A bare number is refused: it could mean any of them.
  enum class Zero { refused, allowed };
  void duration(const std::string& name, std::chrono::nanoseconds& value, const std::string& help,
                Zero zero = Zero::refused);

  // A positive number, which may have a fraction. 0 stands for "not given".
  void rate(const std::string& name, double& value, double most, const std::string& help);

  // As wrk takes them: "5", "5s", "2m".
  void whole_seconds(const std::string& name, std::chrono::seconds& value, const std::string& help);

  // "512", "64KiB", "256MiB", "1GiB"; K, M and G, alone or with B, mean the same.
  void size(const std::string& name, std::size_t& value, const std::string& help);

  // A default outside `range` stands for "not given", and is not shown.
  template <class Integer>
  void number(const std::string& name, Integer& value, Range range, const std::string& help) {
    add_number(name, static_cast<std::int64_t>(value), range, help,
               [&value](std::int64_t given) { value = static_cast<Integer>(given); });
  }

  // A program and its arguments, after "--".
  void command(std::vector<std::string>& words, const std::string& help);
  bool takes_command() const { return takes_command_; }

  void require(const std::string& name);

 private:
  void add_number(const std::string& name, std::int64_t initial, Range range,
                  const std::string& help, const std::function<void(std::int64_t)>& store);

  CLI::App& app_;
  const std::vector<std::string>& command_;
  bool takes_command_ = false;
};

}  // namespace looplab::cli
