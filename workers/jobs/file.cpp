#include "workers/jobs/file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <span>
#include <system_error>

namespace looplab {
namespace {

constexpr std::size_t kReadSize = 512 * 1024;
constexpr std::size_t kHashedPerStep = 128 * 1024;

const EVP_MD& sha256() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  if (!algorithm) throw std::runtime_error{"OpenSSL offers no SHA-256"};
  return *algorithm;
}

// Reading and hashing are separate steps, so that a mode can move just the reads off the loop.
class FileJob final : public Job {
 public:
  FileJob(const ScratchFile& file, std::size_t bytes) : file_{file}, wanted_{bytes} {}

  bool next_step_may_sleep() const override { return unhashed_.empty(); }

  Progress step() override {
    if (unhashed_.empty()) {
      read();
      return Progress::more;
    }
    const std::size_t count = std::min(unhashed_.size(), kHashedPerStep);
    EVP_DigestUpdate(hash_.get(), unhashed_.data(), count);
    unhashed_ = unhashed_.subspan(count);
    if (!unhashed_.empty() || read_ < wanted_) return Progress::more;
    EVP_DigestFinal_ex(hash_.get(), digest_.data(), nullptr);
    return Progress::done;
  }

  std::string result() const override {
    return fmt::format(R"({{"bytes": {}, "sha256": "{:02x}"}})", read_, fmt::join(digest_, ""));
  }

 private:
  void read() {
    const std::size_t size = std::min(kReadSize, wanted_ - read_);
    if (read_ == 0) {  // not before: a job that is still queued should hold no memory
      buffer_ = std::make_unique_for_overwrite<char[]>(size);
      if (!hash_ || EVP_DigestInit_ex(hash_.get(), &sha256(), nullptr) != 1) throw std::bad_alloc{};
    }
    const auto offset = static_cast<off_t>(read_ % file_.size());
    const ssize_t count = pread(file_.descriptor(), buffer_.get(), size, offset);
    if (count <= 0) {
      throw std::system_error{count < 0 ? errno : EIO, std::generic_category(), "cannot read"};
    }
    unhashed_ = {buffer_.get(), static_cast<std::size_t>(count)};
    read_ += count;
  }

  const ScratchFile& file_;
  const std::size_t wanted_;
  std::size_t read_ = 0;
  std::unique_ptr<char[]> buffer_;
  std::span<const char> unhashed_;
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::array<unsigned char, 32> digest_{};
};

}  // namespace

void load_file_job_hash() { sha256(); }

std::string file_job_content() {
  std::string content(1024 * 1024, '\0');
  for (std::size_t i = 0; i < content.size(); ++i) content[i] = static_cast<char>(i % 251);
  return content;
}

std::unique_ptr<Job> make_file_job(const ScratchFile& file, std::size_t bytes) {
  return std::make_unique<FileJob>(file, bytes);
}

}  // namespace looplab
