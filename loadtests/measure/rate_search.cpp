#include "loadtests/measure/rate_search.h"

#include <algorithm>
#include <cmath>

namespace looplab::loadtests {
namespace {

// To three digits, so that the rate that is reported is the rate that was tried.
double rounded(double rate) {
  const double step = std::pow(10, std::floor(std::log10(rate)) - 2);
  return std::round(rate / step) * step;
}

}  // namespace

RateSearch::RateSearch(double guess, double least, double most)
    : least_{rounded(least)},
      most_{rounded(most)},
      next_{rounded(std::clamp(guess, least, most))} {}

void RateSearch::report(bool is_safe) {
  const double tried = *next_;
  if (is_safe) {
    safe_ = tried;
  } else {
    unsafe_ = tried;
  }
  next_.reset();
  if (safe_ > 0 && unsafe_) {
    if (*unsafe_ > safe_ * kPrecision) next_ = rounded(std::sqrt(safe_ * *unsafe_));
  } else if (tried != (is_safe ? most_ : least_)) {
    next_ = rounded(std::clamp(is_safe ? tried * stride_ : tried / stride_, least_, most_));
    stride_ = std::min(stride_ * stride_, 8.0);
  }
}

}  // namespace looplab::loadtests
