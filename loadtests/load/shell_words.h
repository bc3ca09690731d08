#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace looplab::loadtests {

// The message names the line, and quotes nothing that could be a secret.
struct LineError : std::runtime_error {
  LineError(int line, std::string_view problem);
};

struct Word {
  std::string text;
  int line;
};

struct ShellCommand {
  std::vector<Word> words;
  std::vector<Word> comments;  // the lines of comment above it, without their #
};

// Splits a script into commands and words as a shell would, without running or expanding anything.
// It knows the quoting of POSIX shells, and that of cmd.exe as browsers on Windows write it.
// Whatever only handles a command's output, from a pipe or a redirection on, is left out.
std::vector<ShellCommand> split_shell_commands(std::string_view script);

}  // namespace looplab::loadtests
