#include "cli/flags.h"

#include <fmt/format.h>
#include <CLI/App.hpp>

#include <charconv>
#include <cmath>
#include <span>
#include <string_view>

#include "common/text.h"

namespace looplab::cli {
namespace {

struct Unit {
  std::string_view suffix;
  double scale;
};

// Largest first, and the usual spelling before the others: `describe` takes the first that fits.
constexpr Unit kTimeUnits[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"m", 60e9}, {"h", 3600e9}};
constexpr Unit kSizeUnits[] = {{"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"", 1},
                               {"GB", 1 << 30},  {"MB", 1 << 20},  {"KB", 1 << 10},  {"B", 1},
                               {"G", 1 << 30},   {"M", 1 << 20},   {"K", 1 << 10}};

// Leaves room to add a few of these together in 64 bits.
constexpr double kLargest = 1e18;

std::int64_t parse(const std::string& flag, std::string_view text, std::span<const Unit> units,
                   std::string_view example) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view suffix{stop, text.end()};
  for (const Unit& unit : units) {
    const double scaled = number * unit.scale;
    if (suffix == unit.suffix && error == std::errc{} && scaled >= 0 && scaled <= kLargest)
      return std::llround(scaled);
  }
  throw CLI::ValidationError(
      flag, fmt::format("'{}' is not an amount with a unit, such as {}", text, example));
}

std::string in_largest_unit(double amount, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (amount >= unit.scale) return fmt::format("{:g}{}", amount / unit.scale, unit.suffix);
  }
  return "";
}

}  // namespace

void Flags::group(const std::string& heading) { app_.option_defaults()->group(heading); }

void Flags::text(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->capture_default_str();
}

void Flags::texts(const std::string& name, std::vector<std::string>& values,
                  const std::string& help) {
  // A flag takes one value each time it is given, or it would swallow the arguments after it.
  app_.add_option(name, values, help)->allow_extra_args(!name.starts_with('-'));
}

void Flags::toggle(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Flags::duration(const std::string& name, std::chrono::nanoseconds& value,
                     const std::string& help, Zero zero) {
  const auto store = [&value, name, zero](const std::string& text) {
    value = std::chrono::nanoseconds{parse(name, text, kTimeUnits, "50ms or 4s")};
    if (value.count() == 0 && zero == Zero::refused)
      throw CLI::ValidationError(name, "must be more than 0");
  };
  app_.add_option_function<std::string>(name, store, help)
      ->type_name("TIME")
      ->default_str(in_largest_unit(static_cast<double>(value.count()), kTimeUnits));
}

void Flags::rate(const std::string& name, double& value, double most, const std::string& help) {
  const auto store = [&value, name, most](const std::string& given) {
    const std::string_view text = given;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
    const std::string_view unit{stop, text.end()};
    if (error == std::errc{} && (unit.empty() || unit == "/s") && value >= 0.001 && value <= most)
      return;
    throw CLI::ValidationError(
        name, fmt::format("'{}' is not a number a second, from 0.001 to {}", text, most));
  };
  app_.add_option_function<std::string>(name, store, help)
      ->type_name("N")
      ->default_str(value > 0 ? fmt::format("{}", value) : "");
}

void Flags::whole_seconds(const std::string& name, std::chrono::seconds& value,
                          const std::string& help) {
  const auto store = [&value, name](const std::string& text) {
    const bool is_bare = text.find_first_not_of("0123456789.") == std::string::npos;
    const std::chrono::nanoseconds given{
        parse(name, is_bare ? text + "s" : text, kTimeUnits, "5s")};
    value = std::chrono::floor<std::chrono::seconds>(given);
    if (value != given || value.count() == 0)
      throw CLI::ValidationError(name, "give whole seconds, and at least one");
  };
  app_.add_option_function<std::string>(name, store, help)
      ->type_name("TIME")
      ->default_str(value.count() > 0 ? fmt::format("{}s", value.count()) : "");
}

void Flags::size(const std::string& name, std::size_t& value, const std::string& help) {
  const auto store = [&value, name](const std::string& text) {
    value = parse(name, text, kSizeUnits, "64KiB or 256MiB");
  };
  app_.add_option_function<std::string>(name, store, help)
      ->type_name("SIZE")
      ->default_str(in_largest_unit(static_cast<double>(value), kSizeUnits));
}

void Flags::add_number(const std::string& name, std::int64_t initial, Range range,
                       const std::string& help, const std::function<void(std::int64_t)>& store) {
  const auto check_and_store = [=](const std::string& text) {
    if (const auto number = parse_integer(text, range.least, range.most)) return store(*number);
    throw CLI::ValidationError(name, fmt::format("'{}' is not a whole number from {} to {}", text,
                                                 range.least, range.most));
  };
  app_.add_option_function<std::string>(name, check_and_store, help)
      ->type_name("N")
      ->default_str(initial < range.least ? "" : std::to_string(initial));
}

void Flags::command(std::vector<std::string>& words, const std::string& help) {
  words = command_;
  takes_command_ = true;
  app_.footer("  -- COMMAND...               " + help);
}

void Flags::require(const std::string& name) { app_.get_option(name)->required(); }

}  // namespace looplab::cli
