// The EVP functions would load OpenSSL's providers: 2 MB, and a first use that can fail for good.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "workers/jobs/file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <span>

namespace looplab {
namespace {

constexpr std::size_t kReadSize = 512 * 1024;
constexpr std::size_t kHashedPerStep = 128 * 1024;

// Reading and hashing are separate steps, so that a mode can move just the reads off the loop.
class FileJob final : public Job {
 public:
  FileJob(const ScratchFile& file, std::size_t bytes) : file_{file}, wanted_{bytes} {
    SHA256_Init(&hash_);
  }

  bool next_step_may_sleep() const override { return unhashed_.empty(); }

  Progress step() override {
    if (unhashed_.empty()) {
      read();
      return Progress::more;
    }
    const std::size_t count = std::min(unhashed_.size(), kHashedPerStep);
    SHA256_Update(&hash_, unhashed_.data(), count);
    unhashed_ = unhashed_.subspan(count);
    if (!unhashed_.empty() || read_ < wanted_) return Progress::more;
    SHA256_Final(digest_.data(), &hash_);
    return Progress::done;
  }

  std::string result() const override {
    return fmt::format(R"({{"bytes": {}, "sha256": "{:02x}"}})", read_, fmt::join(digest_, ""));
  }

 private:
  void read() {
    const std::size_t size = std::min(kReadSize, wanted_ - read_);
    // Not before: a job that is still queued should hold no memory.
    if (read_ == 0) buffer_ = std::make_unique_for_overwrite<char[]>(size);
    const std::size_t count = file_.read_at(read_ % file_.size(), {buffer_.get(), size});
    unhashed_ = {buffer_.get(), count};
    read_ += count;
  }

  const ScratchFile& file_;
  const std::size_t wanted_;
  std::size_t read_ = 0;
  std::unique_ptr<char[]> buffer_;
  std::span<const char> unhashed_;
  SHA256_CTX hash_{};
  std::array<unsigned char, 32> digest_{};
};

}  // namespace

std::string file_job_content() {
  std::string content(1024 * 1024, '\0');
  for (std::size_t i = 0; i < content.size(); ++i) content[i] = static_cast<char>(i % 251);
  return content;
}

std::unique_ptr<Job> make_file_job(const ScratchFile& file, std::size_t bytes) {
  return std::make_unique<FileJob>(file, bytes);
}

}  // namespace looplab
