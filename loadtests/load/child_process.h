#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/files.h"

namespace looplab::loadtests {

// A program that cannot outlive this one, even after Ctrl-C or a kill. No shell is involved.
class ChildProcess {
 public:
  ChildProcess(const std::filesystem::path& program, const std::vector<std::string>& arguments);
  ~ChildProcess();  // kills it
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  bool has_ended() const;
  std::string output() const { return read_whole_file(output_.path()); }  // both streams, so far

  // Blocks until the output holds `text`. Returns false if the program ends or time runs out.
  bool wait_for_output(std::string_view text) const;

 private:
  ScratchFile output_{""};
  pid_t pid_;
};

std::optional<std::filesystem::path> find_on_path(std::string_view program);

}  // namespace looplab::loadtests
