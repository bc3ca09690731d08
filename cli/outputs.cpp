#include "cli/outputs.h"

#include "cli/console.h"
#include "common/files.h"

namespace looplab::cli {

ExitStatus exit_status_of(loadtests::Outcome outcome) {
  if (outcome == loadtests::Outcome::fail) return ExitStatus::verdict_failed;
  return outcome == loadtests::Outcome::unproven ? ExitStatus::unusable : ExitStatus::ok;
}

ExitStatus deliver(const loadtests::Report& report, bool as_markdown,
                   const std::vector<OutputFile>& files, ExitStatus status) {
  write_output(as_markdown ? report.to_markdown() : report.to_text());
  for (const auto& [path, content] : files) {
    try {
      if (path.empty()) continue;
      check_can_write(path);
      write_file_atomically(path, content);
    } catch (const std::runtime_error& error) {
      eprint("looplab: {}\n", error.what());
      if (status == ExitStatus::ok) status = ExitStatus::unusable;
    }
  }
  return status;
}

}  // namespace looplab::cli
