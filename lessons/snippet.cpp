#include "lessons/snippet.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/files.h"
#include "common/text.h"
#include "lessons/node_run.h"

namespace looplab::lessons {
namespace {

namespace fs = std::filesystem;

// The traced lines in the order of `output`, if it has just those. The times keep their places.
std::optional<Events> rearranged(const Trace& trace, std::string_view output) {
  if (output == trace.output) return trace.events;
  if (output.ends_with('\n')) output.remove_suffix(1);
  std::multimap<std::string_view, const Event*> unplaced;
  for (const Event& event : trace.events) unplaced.emplace(event.text, &event);
  Events events;
  for (const std::string_view line : split(output, '\n')) {
    const auto first = unplaced.lower_bound(line);
    if (first == unplaced.end() || first->first != line) return std::nullopt;
    const Duration at = trace.events[events.size()].at;
    events.emplace_back(*first->second).at = at;
    unplaced.erase(first);
  }
  return unplaced.empty() ? std::optional{std::move(events)} : std::nullopt;
}

// Untraced runs give the orders, and a traced run says where each line comes from.
class Snippet {
 public:
  explicit Snippet(fs::path file) : file_{std::move(file)} {}

  std::vector<Events> survey() {
    std::vector<Events> runs{trace(Nudge::none)};
    if (std::ranges::count(runs.front(), "timers", &Event::phase) == 0) return runs;
    for (const Nudge nudge : {Nudge::fast, Nudge::slow}) runs.push_back(run(nudge));
    return runs;
  }

  Events run(Nudge nudge) {
    if (const std::optional<std::string> output = run_untraced(file_, nudge)) {
      for (const Trace& known : traces_) {
        if (std::optional<Events> events = rearranged(known, *output)) return std::move(*events);
      }
    }
    return trace(nudge);  // it printed other lines this time, or failed
  }

 private:
  const Events& trace(Nudge nudge) { return traces_.emplace_back(run_traced(file_, nudge)).events; }

  const fs::path file_;
  std::vector<Trace> traces_;
};

// "at f (file:///home/me/a.js:1:2)" becomes "at f (a.js:1:2)", wherever the file is.
std::string without_directories(std::string_view line, const std::string& directory) {
  const std::size_t first = std::min(line.find('/'), line.find("file:"));
  if (trimmed(line).starts_with("at ") && first < line.find("node:")) {
    return fmt::format("{}{}", line.substr(0, first), line.substr(line.rfind('/') + 1));
  }
  return directory == "/" ? std::string{line} : replace_all(line, directory, ".");
}

}  // namespace

bool is_javascript(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".js" || extension == ".cjs" || extension == ".mjs";
}

Lesson from_snippet(const fs::path& file) {
  if (const auto cause = wrong_encoding(read_whole_file(file))) {
    throw std::runtime_error{fmt::format("Node cannot run {}: {}", file.string(), *cause)};
  }
  const auto snippet = std::make_shared<Snippet>(file);
  return {.javascript = read_text_file(file),
          .run = [snippet](int, const std::stop_token&) { return snippet->run(Nudge::none); },
          .survey = [snippet] { return snippet->survey(); }};
}

void hide_paths(Playback& playback, const fs::path& file) {
  const std::string directory = fs::canonical(file).parent_path();
  const auto hide = [&](Events& events) {
    for (Event& event : events) event.text = without_directories(event.text, directory);
  };
  hide(playback.shown);
  for (ObservedOrder& each : playback.tally) hide(each.events);
  playback.verdict.reset();  // it quotes lines, and is the teacher's own
}

}  // namespace looplab::lessons
