#include "watch/code.h"

#include "watch/threads/processes.h"

namespace looplab::watch {

namespace fs = std::filesystem;

const fs::path& working_directory() {
  std::error_code is_gone;
  static const fs::path directory = fs::current_path(is_gone);
  return directory;
}

std::string shown(const std::string& path) {
  return path.starts_with('/') ? fs::path{path}.lexically_relative(working_directory()).string()
                               : path;
}

std::string text_in(const fs::path& file) {
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) ? threads::read_proc_file(file) : "";
}

}  // namespace looplab::watch
