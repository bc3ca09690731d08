#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace looplab {

// The ASCII letters and digits, and some more bytes. Asking about a byte is one look-up.
class ByteSet {
 public:
  explicit consteval ByteSet(std::string_view others) {
    for (char byte = '0'; byte <= '9'; ++byte) has_[byte] = true;
    for (char byte = 'a'; byte <= 'z'; ++byte) has_[byte] = has_[byte - 'a' + 'A'] = true;
    for (const char byte : others) has_[byte] = true;
  }

  // The length of the start of `text` that is made only of these bytes, like strspn.
  std::size_t span(std::string_view text) const {
    const auto has = [this](unsigned char byte) { return has_[byte]; };
    return std::find_if_not(text.begin(), text.end(), has) - text.begin();
  }

  bool has_all_of(std::string_view text) const { return span(text) == text.size(); }

 private:
  std::array<bool, 256> has_{};
};

// What HTTP allows in a method or a header's name.
inline constexpr ByteSet kTokenBytes{"!#$%&'*+-.^_`|~"};

}  // namespace looplab
