#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "common/files.h"
#include "loadtests/report/comparison_report.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

struct Options {
  std::string before;
  std::string after;
  std::string html;
  bool markdown = false;
};

Comparable load(const std::string& path) {
  const std::string text = read_whole_file(path);
  try {
    return comparable_from_text(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{fmt::format("{}: {}", path, error.what())};
  }
}

ExitStatus compare_files(const Options& options) {
  Comparable before = load(options.before);
  const Comparison comparison = compare(std::move(before), load(options.after));
  if (!options.html.empty()) {
    for (const std::string& input : {options.before, options.after}) {
      check_differs(options.html, input);
    }
    check_can_write(options.html);
    write_file_atomically(options.html, to_html(comparison));
  }
  print("{}", options.markdown ? to_markdown(comparison) : to_text(comparison));
  if (comparison.count(Verdict::worse) > 0) return ExitStatus::verdict_failed;
  return comparison.is_conclusive ? ExitStatus::ok : ExitStatus::unusable;
}

}  // namespace

Action define_compare(Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.text("BEFORE", options->before, "A result file, or saved output of plain wrk");
  flags.text("AFTER", options->after, "Another of the same kind");
  flags.require("BEFORE");
  flags.require("AFTER");
  flags.text("--html", options->html, "Write an overlaid report here");
  flags.toggle("--markdown", options->markdown, "Print Markdown, for a pull request");
  return [options] { return compare_files(*options); };
}

}  // namespace looplab::cli
