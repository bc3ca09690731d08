#include "workers/jobs/json_normalizer.h"

#include <bit>

namespace looplab {

void JsonNormalizer::normalize(std::span<char> bytes) {
  JsonNormalizer local = *this;  // can stay in registers, since no char& can alias it
  for (char& byte : bytes) local.take(byte);
  *this = local;
}

inline void JsonNormalizer::begin_word(std::size_t length) {
  word_length_ = length;
  word_left_ = length - 1;
}

inline void JsonNormalizer::take(char& byte) {
  if (word_left_ > 0) {
    if (state_ == State::escape && (byte == 'd' || byte == 'D')) byte = '0';
    if (state_ == State::escape) state_ = State::string;
    --word_left_;
    return;
  }
  switch (state_) {
    case State::exponent:
      if (byte >= '0' && byte <= '9') byte = '0';
      if (byte == '0' || byte == '+' || byte == '-') return;
      state_ = State::between_strings;
      [[fallthrough]];
    case State::between_strings:
      if (byte == '"') state_ = State::string;
      if (byte == 'e' || byte == 'E') state_ = State::exponent;
      if (byte == 't' || byte == 'n' || byte == 'f') begin_word(byte == 'f' ? 5 : 4);
      return;
    case State::string:
      if (byte == '"') state_ = State::between_strings;
      if (byte == '\\') state_ = State::escape;
      if ((byte & 0xC0) == 0xC0) begin_word(std::countl_one(static_cast<unsigned char>(byte)));
      return;
    case State::escape:
      if (byte == 'u') return begin_word(5);
      state_ = State::string;
      return;
  }
}

}  // namespace looplab
