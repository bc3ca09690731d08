#pragma once

#include "cli/command.h"
#include "loadtests/report/report.h"
#include "loadtests/results/result.h"

namespace looplab::cli {

struct OutputFile {
  std::string path;  // none if it is empty
  std::string content;
};

ExitStatus exit_status_of(loadtests::Outcome outcome);

// Prints the report and writes the files. One that fails does not stop the others, but it turns a
// status that was fine into 2.
ExitStatus deliver(const loadtests::Report& report, bool as_markdown,
                   const std::vector<OutputFile>& files, ExitStatus status);

// The second half of that.
ExitStatus save(const std::vector<OutputFile>& files, ExitStatus status);
std::optional<std::string> try_to_save(const OutputFile& file);  // gives the problem, if any

// Before the work: throws if an output cannot be written, or would replace an input or another.
void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs = {});
void check_all_differ(const std::vector<std::string>& outputs,
                      std::vector<std::string> inputs = {});

}  // namespace looplab::cli
