#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "workers/jobs/job.h"

namespace looplab {

enum class Digest { sha1, sha256, sha512 };

struct Pbkdf2Input {
  // Each block of the key, one digest long, costs all the iterations again.
  std::uint64_t total_rounds() const;

  std::string password;
  std::string salt;
  std::uint32_t iterations = 1;
  std::size_t key_length = 0;
  Digest digest = Digest::sha256;
};

// PBKDF2-HMAC (RFC 8018). Result: {"key": "<hex>"}.
std::unique_ptr<Job> make_pbkdf2_job(Pbkdf2Input input);

}  // namespace looplab
