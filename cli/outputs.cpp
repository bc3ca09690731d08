#include "cli/outputs.h"

#include "cli/console.h"
#include "common/files.h"

namespace looplab::cli {

ExitStatus exit_status_of(loadtests::Outcome outcome) {
  if (outcome == loadtests::Outcome::fail) return ExitStatus::verdict_failed;
  return outcome == loadtests::Outcome::unproven ? ExitStatus::unusable : ExitStatus::ok;
}

void check_all_differ(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  for (const std::string& path : outputs) {
    for (const std::string& other : inputs) check_differs(path, other);
    inputs.push_back(path);
  }
}

void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  for (const std::string& path : outputs) {
    if (!path.empty()) check_can_write(path);
  }
  check_all_differ(outputs, std::move(inputs));
}

ExitStatus deliver(const loadtests::Report& report, bool as_markdown,
                   const std::vector<OutputFile>& files, ExitStatus status) {
  write_output(as_markdown ? report.to_markdown() : report.to_text());
  return save(files, status);
}

std::optional<std::string> try_to_save(const OutputFile& file) try {
  if (file.path.empty()) return std::nullopt;
  check_can_write(file.path);
  write_file_atomically(file.path, file.content);
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

ExitStatus save(const std::vector<OutputFile>& files, ExitStatus status) {
  for (const OutputFile& file : files) {
    const std::optional<std::string> problem = try_to_save(file);
    if (problem) eprint("looplab: {}\n", *problem);
    if (problem && status == ExitStatus::ok) status = ExitStatus::unusable;
  }
  return status;
}

}  // namespace looplab::cli
