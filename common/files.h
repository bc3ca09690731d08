#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

// Blocking file calls, for commands and start-up. Each throws with the path and the cause.

namespace looplab {

// A pipe or a device. Renaming a file over one would replace it, or what it was redirected to.
bool is_stream(const std::filesystem::path& path);

// Returns false, with errno set, in place of throwing.
bool write_all(int descriptor, std::string_view content);

std::string read_whole_file(const std::filesystem::path& path);
void append_file(std::string& bytes, const std::filesystem::path& path);
std::size_t size_of(
    const std::filesystem::path& path);  // 0 for a pipe, or a file that is not there

// As UTF-8 with LF line ends, whether an editor or PowerShell saved it so or not.
std::string read_text_file(const std::filesystem::path& path);

// A reader, or a crash, finds the old content or the new, and never part of either. The file
// keeps its permissions.
void write_file_atomically(const std::filesystem::path& path, std::string_view content);

// For an output, before the work that fills it: makes its directory, and throws if it cannot be
// written or would replace the file `other`.
void check_can_write(const std::filesystem::path& path);
void check_differs(const std::filesystem::path& path, const std::filesystem::path& other);

std::string temporary_files();  // their directory

// A temporary file without a name, so that it is gone however the process ends.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view content);
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  // Blocks. Gives the number of bytes read, which is at least one, or throws.
  std::size_t read_at(std::size_t offset, std::span<char> into) const;

  int descriptor() const { return descriptor_; }
  std::size_t size() const { return size_; }

  // Opens the file afresh, in this process or a child of it.
  std::string path() const;

 private:
  int descriptor_;
  std::size_t size_;
};

// A new, empty directory among the temporary files, which only this user may enter.
std::filesystem::path make_temporary_directory();

// A temporary directory, removed with all that it holds when this is destroyed.
class ScratchDirectory {
 public:
  ScratchDirectory() = default;
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  const std::filesystem::path path_ = make_temporary_directory();
};

}  // namespace looplab
