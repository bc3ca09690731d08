#pragma once

#include <optional>

namespace looplab::loadtests {

// Brackets the highest safe rate: strides away from a first guess until it has seen both a safe
// and an unsafe rate, and then halves the gap between them.
//
//   while (const auto rate = search.next()) search.report(is_safe(*rate));
class RateSearch {
 public:
  static constexpr double kPrecision = 1.15;

  RateSearch(double guess, double least, double most);

  std::optional<double> next() const { return next_; }
  void report(bool is_safe);

  double safe_rate() const { return safe_; }  // 0 if not even the least is

 private:
  const double least_;
  const double most_;
  double stride_ = 1.7;
  double safe_ = 0;
  std::optional<double> unsafe_;
  std::optional<double> next_;
};

}  // namespace looplab::loadtests
