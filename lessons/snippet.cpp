#include "lessons/snippet.h"

#include <fmt/format.h>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/pchars.hpp>

#include <algorithm>
#include <map>

#include "common/files.h"
#include "common/text.h"
#include "lessons/node_run.h"

namespace looplab::lessons {
namespace {

namespace fs = std::filesystem;

// The traced lines in the order of `output`, if it has just those. Their times no longer hold.
std::optional<Events> rearranged(const Trace& trace, std::string_view output) {
  if (output == trace.output) return trace.events;
  if (output.ends_with('\n')) output.remove_suffix(1);
  std::multimap<std::string_view, const Event*> unplaced;
  for (const Event& event : trace.events) unplaced.emplace(event.text, &event);
  Events events;
  for (const std::string_view line : split(output, '\n')) {
    const auto first = unplaced.lower_bound(line);
    if (first == unplaced.end() || first->first != line) return std::nullopt;
    events.emplace_back(*first->second).at.reset();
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

// The directory and those above it, as paths and as URLs, each with what stands for it.
std::vector<std::pair<std::string, std::string>> private_paths(fs::path directory) {
  std::vector<std::pair<std::string, std::string>> paths;
  for (std::string relative = "."; directory.has_relative_path();
       directory = directory.parent_path()) {
    // The first level, such as /home or /api, tells nothing and may well be ordinary text.
    if (relative != "." && !directory.parent_path().has_relative_path()) break;
    paths.emplace_back(
        "file://" + boost::urls::encode(directory.native(), boost::urls::pchars + '/'), relative);
    paths.emplace_back(directory, relative);
    relative += relative == "." ? "." : "/..";
  }
  return paths;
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
  const auto paths = private_paths(fs::canonical(file).parent_path());
  const auto hide = [&](Events& events) {
    for (Event& event : events) {
      for (const auto& [path, relative] : paths)
        event.text = replace_all(event.text, path, relative);
    }
  };
  hide(playback.shown);
  for (ObservedOrder& each : playback.tally) hide(each.events);
  playback.verdict.reset();  // it quotes lines, and is the teacher's own
}

}  // namespace looplab::lessons
