#include "watch/agents/node/attribution.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/text.h"
#include "watch/agents/node/lines.h"
#include "watch/agents/node/work.h"

namespace looplab::watch::node {
namespace {

Blocker blocker_at(const Work& work) {
  Blocker blocker{.function = name_of_owner(work),
                  .call = work.call,
                  .library = work.library,
                  .request = work.request,
                  .blocked_ms = work.ms};
  if (!work.owner) return blocker;
  blocker.file = shown(work.place.file->path);
  blocker.line = work.place.position.line;
  blocker.function_line = work.owner->position.line;
  blocker.file_is_missing = work.place.file->is_missing;
  blocker.needs_source_map = work.place.needs_source_map;
  blocker.source = trimmed(work.place.file->text.line(work.place.position.line)).substr(0, 200);
  return blocker;
}

Blocker blocker_for(const std::vector<Work>& parts, const Evidence& evidence, Sources& sources) {
  std::map<int, double> ms_by_line;
  double ms = 0;
  double collecting_ms = 0;
  for (const Work& part : parts) {
    if (part.place.position.line > 0) ms_by_line[part.place.position.line] += part.ms;
    ms += part.ms;
    collecting_ms += part.collecting_ms;
  }
  Work main = std::ranges::max(parts, {}, [&](const Work& part) {
    return std::pair{ms_by_line[part.place.position.line], part.ms};
  });
  main.ms = ms;
  main.collecting_ms = collecting_ms;
  Blocker blocker = blocker_at(main);
  blocker.kind = kind_of(main, evidence, sources);
  blocker.is_well_captured = evidence.captures.size() > 1;
  return blocker;
}

// A call is a blocker of its own. The rest of a function is one, placed at its busiest line.
std::vector<Blocker> blockers_of(const std::vector<Work>& works, const Evidence& evidence,
                                 Sources& sources) {
  using Key = std::tuple<std::string, Position, std::string, std::string, int>;
  std::map<std::pair<Key, std::string>, std::vector<Work>> groups;  // and by request
  for (const Work& work : works) {
    for (Work& part : split_by_line(work, evidence, sources)) {
      Key key{name_of_owner(part), {}, "", "", 0};
      if (part.owner && part.owner->origin() == Origin::package)
        key = {"", {}, part.library, "", 0};
      if (part.owner && part.owner->origin() == Origin::user)
        key = {part.owner->name,
               {part.owner->position.line},
               part.owner->file->path,
               part.call,
               part.call.empty() ? 0 : part.place.position.line};
      groups[{key, work.request}].push_back(std::move(part));
    }
  }
  std::vector<Blocker> blockers;
  blockers.reserve(groups.size());
  for (const auto& [key, parts] : groups) blockers.push_back(blocker_for(parts, evidence, sources));
  return blockers;
}

// Frames that only pass a job on, or that saw it being made.
bool is_plumbing(const Function* function) {
  const std::string& library = function->file->library;
  return function->origin() >= Origin::native || library == "node:async_hooks" ||
         library == "node:util";
}

class NodeExplainer final : public Explainer {
 public:
  NodeExplainer(std::filesystem::path agent, ScriptCache& cache)
      : sources_{std::move(agent), cache} {}

  void add(Script&& script) override { sources_.add(std::move(script)); }

  void share_out(const Evidence& evidence, LoopStall& stall, bool keeps_samples) override {
    std::vector<Work> works = work_in(evidence, sources_);
    find_requests(works, evidence.captures);
    double loading_ms = 0;
    for (const Work& work : works) {
      if (loads_modules(work.stack)) loading_ms += work.ms;
      if (!keeps_samples) continue;
      auto& [frames, ms] = stall.samples.emplace_back(std::vector<StackFrame>{}, work.ms);
      for (auto each = work.stack.rbegin(); each != work.stack.rend(); ++each)
        frames.push_back({(*each)->name, shown((*each)->file->path), (*each)->position.line});
    }
    stall.loads_modules = 2 * loading_ms > evidence.length_ms;
    stall.blockers = blockers_of(works, evidence, sources_);
  }

  Blocker user_of(const PoolJob& job) override {
    Work work{.stack = functions_in(job.stack, sources_), .ms = job.held_ms};
    std::erase_if(work.stack, is_plumbing);
    find_owner(work);
    if (work.owner) {
      const auto frame = std::ranges::find_if(
          job.stack, [&](const Frame& each) { return &sources_.function_of(each) == work.owner; });
      work.place = sources_.locate(frame->url, {frame->line, frame->column});
      name_call(work, {}, sources_);
    }
    const bool is_lookup = !work.stack.empty() && work.stack.front()->file->library == "node:dns";
    Blocker user = blocker_at(work);
    user.kind = is_lookup ? "lookup" : "pool";
    return user;
  }

 private:
  Sources sources_;
};

}  // namespace

std::unique_ptr<Explainer> make_explainer(std::filesystem::path agent, ScriptCache& cache) {
  return std::make_unique<NodeExplainer>(std::move(agent), cache);
}

}  // namespace looplab::watch::node
