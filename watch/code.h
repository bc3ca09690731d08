#pragma once

#include <filesystem>
#include <memory>

#include "watch/records.h"
#include "watch/source_text.h"

// Frames, as their authors wrote them.

namespace looplab::watch {

// Where looplab was started. It is read once, since the program may remove it.
const std::filesystem::path& working_directory();
std::string shown(const std::string& path);  // relative to that

// Empty unless it is a plain file, since the name is the watched program's to choose.
std::string text_in(const std::filesystem::path& file);

enum class Origin { user, package, runtime, native, agent };

struct SourceFile {
  std::string path;  // or a name such as node:fs
  Origin origin = Origin::native;
  std::string library;  // such as bcryptjs or node:crypto
  bool is_missing = false;
  SourceText text;  // of the user's own, if there is any
};

struct Place {
  std::shared_ptr<const SourceFile> file;  // never null
  Position position;                       // 0 if nothing proves it
  bool needs_source_map = false;
};

struct Function : Place {
  Origin origin() const { return file->origin; }

  std::string name;
  Frame frame;  // in the code that runs
  // The text of a user's function, without comments, strings or inner functions. It keeps every
  // offset, and starts at `body_offset` in the file.
  std::string body;
  std::size_t body_offset = 0;
};

using Functions = std::vector<const Function*>;  // innermost first

}  // namespace looplab::watch
