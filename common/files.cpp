#include "common/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <boost/locale/encoding_utf.hpp>

#include <cstdlib>
#include <fstream>
#include <random>
#include <system_error>

#include "common/text.h"

namespace looplab {
namespace {

std::system_error failure(std::string_view action, const std::filesystem::path& path, int code) {
  return {code, std::generic_category(), fmt::format("cannot {} {}", action, path.string())};
}

// Nobody can guess it, and so lay a link there.
std::string name_beside(const std::string& target) {
  std::random_device random;
  return fmt::format("{}.{:08x}{:08x}.tmp", target, random(), random());
}

// A new file that is no more open to others than the one that it will replace.
int create_in_place_of(const std::string& target, const std::string& draft) {
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  const int file =
      open(draft.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, exists ? 0600 : 0666);
  if (file < 0 || !exists) return file;
  const bool has_same_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                              fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(file, old.st_mode & (has_same_group ? 0777 : 0707));
  return file;
}

// Not by iconv, whose converters a static program cannot load.
std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with('\xFE') ? 0 : 1;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += static_cast<char16_t>(byte(at + high) << 8 | byte(at + 1 - high));
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

bool is_stream(const std::filesystem::path& path) {
  std::error_code unreadable;
  return is_other(status(path, unreadable)) || path == "/dev/stdout" || path == "/dev/stderr";
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EAGAIN) return false;
    // Another process that shares a pipe may have made it non-blocking.
    pollfd writable{.fd = descriptor, .events = POLLOUT};
    if (written < 0) poll(&writable, 1, -1);
    if (written > 0) content.remove_prefix(written);
  }
  return true;
}

std::size_t size_of(const std::filesystem::path& path) {
  std::error_code not_a_plain_file;
  const std::size_t size = file_size(path, not_a_plain_file);
  return not_a_plain_file ? 0 : size;
}

void append_file(std::string& bytes, const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw failure("read", path, errno);
  if (std::filesystem::is_directory(path)) throw failure("read", path, EISDIR);
  bytes.reserve(bytes.size() + size_of(path));
  char piece[64 * 1024];
  while (file.read(piece, sizeof piece).gcount() > 0) bytes.append(piece, file.gcount());
}

std::string read_whole_file(const std::filesystem::path& path) {
  std::string bytes;
  append_file(bytes, path);
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path) {
  std::string text = read_whole_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text);
  return replace_all(replace_all(without_byte_order_mark(text), "\r\n", "\n"), "\r", "\n");
}

void write_file_atomically(const std::filesystem::path& path, std::string_view content) {
  const bool in_place = is_stream(path);
  const std::string target = in_place ? path : std::filesystem::weakly_canonical(path);
  const std::string draft = in_place ? target : name_beside(target);
  const int file = in_place ? open(target.c_str(), O_WRONLY | O_CLOEXEC | O_APPEND)
                            : create_in_place_of(target, draft);
  if (file < 0) throw failure("write", path, errno);
  const bool done = write_all(file, content) &&
                    (in_place || (fsync(file) == 0 && rename(draft.c_str(), target.c_str()) == 0));
  const int code = errno;
  close(file);
  if (done) return;
  if (!in_place) unlink(draft.c_str());
  throw failure("write", path, code);
}

void check_can_write(const std::filesystem::path& path) {
  const std::filesystem::path directory = std::filesystem::absolute(path).parent_path();
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw failure("write", path, error.value());
  if (std::filesystem::is_directory(path)) throw failure("write", path, EISDIR);
  const std::filesystem::path& written = is_stream(path) ? path : directory;
  if (access(written.c_str(), W_OK) != 0) throw failure("write", path, errno);
}

void check_differs(const std::filesystem::path& path, const std::filesystem::path& other) {
  const auto resolved = [](const std::filesystem::path& given) {
    std::error_code not_a_plain_file;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(given), not_a_plain_file);
  };
  if (path.empty() || other.empty() || resolved(path) != resolved(other)) return;
  throw std::runtime_error{
      fmt::format("{} is named twice; writing it would lose the other", path.string())};
}

std::string temporary_files() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

ScratchFile::ScratchFile(std::string_view content) : size_{content.size()} {
  const std::string directory = temporary_files();
  std::string name = directory + "/looplab-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ >= 0) unlink(name.c_str());
  // An image may have no /tmp, or a read-only one.
  if (descriptor_ < 0 && directory == "/tmp") descriptor_ = memfd_create("looplab", MFD_CLOEXEC);
  if (descriptor_ < 0) throw failure("create a file in", directory + " (TMPDIR)", errno);
  if (!write_all(descriptor_, content)) {
    const int code = errno;
    close(descriptor_);
    throw failure("write", name, code);
  }
}

std::size_t ScratchFile::read_at(std::size_t offset, std::span<char> into) const {
  const ssize_t count = pread(descriptor(), into.data(), into.size(), static_cast<off_t>(offset));
  if (count > 0) return count;
  throw std::system_error{count < 0 ? errno : EIO, std::generic_category(), "cannot read"};
}

ScratchFile::~ScratchFile() { close(descriptor_); }

std::string ScratchFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
}

std::filesystem::path make_temporary_directory() {
  std::string name = std::filesystem::absolute(temporary_files()) / "looplab-XXXXXX";
  if (mkdtemp(name.data())) return name;
  throw failure("create a directory in", temporary_files() + " (TMPDIR)", errno);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace looplab
