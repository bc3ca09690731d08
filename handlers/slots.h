#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "server/http/error.h"

namespace looplab {

// Bounds how many requests of one kind run at once.
class Slots {
 public:
  Slots(std::size_t count, std::string refusal) : free_{count}, refusal_{std::move(refusal)} {}

  // The slot is free again when the result is destroyed. Throws a 503 if none is left.
  [[nodiscard]] auto take() {
    if (free_ == 0) throw http::Error{503, refusal_};
    --free_;
    return std::unique_ptr<Slots, GiveBack>{this};
  }

 private:
  struct GiveBack {
    void operator()(Slots* slots) const { ++slots->free_; }
  };

  std::size_t free_;
  std::string refusal_;
};

}  // namespace looplab
