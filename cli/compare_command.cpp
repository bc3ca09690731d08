#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "common/files.h"
#include "loadtests/report/comparison_report.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

struct CompareOptions {
  std::string before;
  std::string after;
  std::string html;
  bool markdown = false;
};

Comparable load(const std::string& path) {
  const std::string text = read_text_file(path);
  try {
    Comparable side = comparable_from_text(text);
    side.file = path;
    return side;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{fmt::format("{}: {}", path, error.what())};
  }
}

ExitStatus compare_files(const CompareOptions& options) {
  Comparable before = load(options.before);
  const Comparison comparison = compare(std::move(before), load(options.after));
  for (const std::string& input : {options.before, options.after})
    check_differs(options.html, input);
  const Report report = comparison_report(comparison);
  const Answer answer = comparison.conclusion.answer;
  const ExitStatus status = answer == Answer::regression ? ExitStatus::verdict_failed
                            : answer == Answer::unproven ? ExitStatus::unusable
                                                         : ExitStatus::ok;
  return deliver(report, options.markdown, {{options.html, report.to_html()}}, status);
}

}  // namespace

Action define_compare(Flags& flags) {
  const auto options = std::make_shared<CompareOptions>();
  flags.text("BEFORE", options->before, "A result file, or saved output of plain wrk");
  flags.text("AFTER", options->after, "Another of the same kind");
  flags.require("BEFORE");
  flags.require("AFTER");
  flags.text("--html", options->html, "Write an overlaid report here");
  flags.toggle("--markdown", options->markdown, "Print Markdown, for a pull request");
  return [options] { return compare_files(*options); };
}

}  // namespace looplab::cli
