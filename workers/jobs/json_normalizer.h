#pragma once

#include <cstddef>
#include <span>

namespace looplab {

// Follows a document through its strings and words, for two things that Boost.JSON leaves out.
//
// Boost refuses two inputs that JSON.parse accepts: half a surrogate pair ("\ud800"), and an
// exponent that overflows an int. Turning "\uD" into "\u0", and an exponent's digits into zeros,
// changes no count and hides no error.
//
// And where it reports a bad word (true, false, null, a UTF-8 character, or the "u12AB" of an
// escape) depends on how much of it was given at once. `unfinished_word` leads back to its start.
class JsonNormalizer {
 public:
  void normalize(std::span<char> bytes);

  // How many bytes have come of a word that has not ended.
  std::size_t unfinished_word() const { return word_left_ > 0 ? word_length_ - word_left_ : 0; }

 private:
  enum class State { between_strings, exponent, string, escape };

  void take(char& byte);
  void begin_word(std::size_t length);

  State state_ = State::between_strings;
  std::size_t word_length_ = 0;
  std::size_t word_left_ = 0;
};

}  // namespace looplab
