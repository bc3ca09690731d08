#include "workers/jobs/pbkdf2.h"

// OpenSSL's one-shot PBKDF2 cannot be paused, and spends most of its time outside the hash. Its
// deprecated low-level calls reach the bare compression function.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

namespace looplab {
namespace {

// Each hash's context begins with its chaining state, which after the last block is the digest.
struct Sha1 {
  using Context = SHA_CTX;
  using State = std::array<std::uint32_t, 5>;
  static constexpr std::size_t kBlockSize = 64;
  static constexpr std::uint32_t kRoundsPerStep = 1024;
  static constexpr auto init = SHA1_Init;
  static constexpr auto update = SHA1_Update;
  static constexpr auto finish = SHA1_Final;
  static constexpr auto compress = SHA1_Transform;
};

struct Sha256 {
  using Context = SHA256_CTX;
  using State = std::array<std::uint32_t, 8>;
  static constexpr std::size_t kBlockSize = 64;
  static constexpr std::uint32_t kRoundsPerStep = 1024;
  static constexpr auto init = SHA256_Init;
  static constexpr auto update = SHA256_Update;
  static constexpr auto finish = SHA256_Final;
  static constexpr auto compress = SHA256_Transform;
};

struct Sha512 {
  using Context = SHA512_CTX;
  using State = std::array<std::uint64_t, 8>;
  static constexpr std::size_t kBlockSize = 128;
  static constexpr std::uint32_t kRoundsPerStep = 256;
  static constexpr auto init = SHA512_Init;
  static constexpr auto update = SHA512_Update;
  static constexpr auto finish = SHA512_Final;
  static constexpr auto compress = SHA512_Transform;
};

// Sixteen bytes at a time, because that is how the compression loads them: a load that spans
// several fresh, narrower stores must wait for them all, and that would cost a fifth of the time.
template <class Word>
void copy_as_big_endian(const void* from, void* to) {
  using Halves = std::uint16_t __attribute__((vector_size(16)));
  Halves halves;
  std::memcpy(&halves, from, sizeof halves);
  halves = halves << 8 | halves >> 8;
  halves = sizeof(Word) == 4 ? __builtin_shufflevector(halves, halves, 1, 0, 3, 2, 5, 4, 7, 6)
                             : __builtin_shufflevector(halves, halves, 3, 2, 1, 0, 7, 6, 5, 4);
  std::memcpy(to, &halves, sizeof halves);
}
static_assert(std::endian::native == std::endian::little);

// A round is HMAC(password, previous round's digest). The password's two padded blocks are hashed
// once, and a digest with its padding fills one block, so a round is exactly two compressions.
template <class Hash>
class Pbkdf2 final : public Job {
 public:
  explicit Pbkdf2(Pbkdf2Input input) : input_{std::move(input)} {}

  Progress step() override {
    if (rounds_left_ == 0) begin_key_block();
    const std::uint32_t rounds = std::min(rounds_left_, Hash::kRoundsPerStep);
    for (std::uint32_t i = 0; i < rounds; ++i) {
      hash_message_after(inner_);
      hash_message_after(outer_);
      for (std::size_t at = 0; at < kDigestSize; ++at) key_block_[at] ^= message_[at];
    }
    rounds_left_ -= rounds;
    if (rounds_left_ > 0) return Progress::more;
    key_.insert(key_.end(), key_block_.begin(), key_block_.end());
    return key_.size() < input_.key_length ? Progress::more : Progress::done;
  }

  std::string result() const override {
    const unsigned char* key = key_.data();
    return fmt::format(R"({{"key": "{:02x}"}})", fmt::join(key, key + input_.key_length, ""));
  }

 private:
  using Context = typename Hash::Context;
  using State = typename Hash::State;
  using Block = std::array<unsigned char, Hash::kBlockSize>;
  static constexpr std::size_t kDigestSize = sizeof(State);

  Context hash_padded_password(unsigned char pad) const {
    Context context;
    Block block{};
    if (input_.password.size() > block.size()) {
      Hash::init(&context);
      Hash::update(&context, input_.password.data(), input_.password.size());
      Hash::finish(block.data(), &context);
    } else {
      std::ranges::copy(input_.password, block.begin());
    }
    for (unsigned char& byte : block) byte ^= pad;
    Hash::init(&context);
    Hash::update(&context, block.data(), block.size());
    return context;
  }

  // The first round hashes the salt and the block's number, so it goes the ordinary way.
  void begin_key_block() {
    if (key_.empty()) {
      inner_ = hash_padded_password(0x36);
      outer_ = hash_padded_password(0x5c);
      constexpr std::size_t kMessageBits = (Hash::kBlockSize + kDigestSize) * 8;
      message_[kDigestSize] = 0x80;
      message_[Hash::kBlockSize - 2] = kMessageBits >> 8;
      message_[Hash::kBlockSize - 1] = kMessageBits & 0xff;
    }
    const auto number = htobe32(static_cast<std::uint32_t>(key_.size() / kDigestSize + 1));
    Context first = inner_;
    Hash::update(&first, input_.salt.data(), input_.salt.size());
    Hash::update(&first, &number, sizeof number);
    Hash::finish(message_.data(), &first);
    hash_message_after(outer_);
    std::copy_n(message_.begin(), kDigestSize, key_block_.begin());
    rounds_left_ = input_.iterations - 1;
  }

  // Replaces the digest in `message_` with the hash of `prefix` followed by that digest.
  void hash_message_after(const Context& prefix) {
    std::memcpy(&scratch_, &prefix, sizeof(State));
    Hash::compress(&scratch_, message_.data());
    const auto* state = reinterpret_cast<const unsigned char*>(&scratch_);
    for (std::size_t at = 0; at < kDigestSize; at += 16) {
      const std::size_t from = std::min(at, kDigestSize - 16);  // SHA-1's 20 bytes overlap
      copy_as_big_endian<typename State::value_type>(state + from, &message_[from]);
    }
  }

  const Pbkdf2Input input_;
  Context inner_{};
  Context outer_{};
  alignas(64) Context scratch_{};
  alignas(64) Block message_{};
  std::array<unsigned char, kDigestSize> key_block_{};
  std::uint32_t rounds_left_ = 0;
  std::vector<unsigned char> key_;
};

}  // namespace

std::uint64_t Pbkdf2Input::total_rounds() const {
  const std::size_t digest_size = digest == Digest::sha1     ? sizeof(Sha1::State)
                                  : digest == Digest::sha256 ? sizeof(Sha256::State)
                                                             : sizeof(Sha512::State);
  return iterations * ((key_length + digest_size - 1) / digest_size);
}

std::unique_ptr<Job> make_pbkdf2_job(Pbkdf2Input input) {
  if (input.digest == Digest::sha1) return std::make_unique<Pbkdf2<Sha1>>(std::move(input));
  if (input.digest == Digest::sha256) return std::make_unique<Pbkdf2<Sha256>>(std::move(input));
  return std::make_unique<Pbkdf2<Sha512>>(std::move(input));
}

}  // namespace looplab
