// Times the jobs beside the least that their work could cost. Prints milliseconds, as JSON.

#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <boost/json/basic_parser_impl.hpp>

#include "common/cpu_time.h"
#include "workers/jobs/json.h"
#include "workers/jobs/json_counter.h"
#include "workers/jobs/pbkdf2.h"

namespace looplab {
namespace {

constexpr int kRounds = 600'000;

template <class Work>
std::string timed(const char* name, Work work) {
  auto best = std::chrono::nanoseconds::max();
  for (int i = 0; i < 3; ++i) {
    const auto start = thread_cpu_time();
    work();
    best = std::min(best, thread_cpu_time() - start);
  }
  return fmt::format("\"{}\": {}", name, std::chrono::duration<double, std::milli>{best}.count());
}

void finish(const std::unique_ptr<Job>& job) {
  while (job->step() == Progress::more) {
  }
}

template <class Context>
void compress_twice_a_round(void (*compress)(Context*, const unsigned char*)) {
  Context context{};
  const unsigned char block[128] = {};
  for (int i = 0; i < 2 * kRounds; ++i) compress(&context, block);
}

void openssl_one_shot() {
  unsigned char key[32] = {};
  PKCS5_PBKDF2_HMAC("password", 8, key, 4, kRounds, EVP_sha256(), sizeof key, key);
}

void parse_in_one_call(const std::string& document) {
  boost::json::basic_parser<JsonCounter> parser{boost::json::parse_options{}};
  boost::system::error_code error;
  parser.write_some(false, document.data(), document.size(), error);
  if (error) throw std::runtime_error{error.message()};
}

void print_timings() {
  const JsonInput input = built_in_json(16);
  std::string document;
  while (document.size() < input.size)
    document += input.chunk(document.size() / JsonInput::kChunkSize);
  const auto derive = [](Digest digest) {
    finish(make_pbkdf2_job({"password", "salt", kRounds, 32, digest}));
  };

  const std::string timings[] = {
      timed("sha256 job", [&] { derive(Digest::sha256); }),
      timed("sha256 floor", [] { compress_twice_a_round(SHA256_Transform); }),
      timed("sha256 OpenSSL one-shot", openssl_one_shot),
      timed("sha512 job", [&] { derive(Digest::sha512); }),
      timed("sha512 floor", [] { compress_twice_a_round(SHA512_Transform); }),
      timed("json job",
            [&] {
              finish(make_json_job(json_from_blocks({&document, 1}), 1024));
            }),
      timed("json bare parser", [&] { parse_in_one_call(document); }),
  };
  fmt::print("{{{}}}\n", fmt::join(timings, ", "));
}

}  // namespace
}  // namespace looplab

int main() { looplab::print_timings(); }
