#include "cli/outputs.h"

#include "cli/console.h"
#include "common/files.h"

namespace looplab::cli {

ExitStatus exit_status_of(loadtests::Outcome outcome) {
  if (outcome == loadtests::Outcome::fail) return ExitStatus::verdict_failed;
  return outcome == loadtests::Outcome::unproven ? ExitStatus::unusable : ExitStatus::ok;
}

void check_outputs(std::vector<std::string> outputs, std::vector<std::string> inputs) {
  std::erase(outputs, "");
  for (const std::string& path : outputs) {
    check_can_write(path);
    for (const std::string& other : inputs) check_differs(path, other);
    inputs.push_back(path);
  }
}

ExitStatus deliver(const loadtests::Report& report, bool as_markdown,
                   const std::vector<OutputFile>& files, ExitStatus status) {
  write_output(as_markdown ? report.to_markdown() : report.to_text());
  return save(files, status);
}

ExitStatus save(const std::vector<OutputFile>& files, ExitStatus status) {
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
