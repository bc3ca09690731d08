#include "watch/agents/python/attribution.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "common/text.h"
#include "watch/agents/python/kinds.h"
#include "watch/agents/python/source.h"

namespace looplab::watch::python {
namespace {

// A capture that is this late had to wait for a call that held the GIL.
constexpr double kLongestGapMs = 3 * kBetweenCapturesMs;
constexpr std::size_t kMostFiles = 2000;

struct Step {
  bool is_users() const { return file->origin == Origin::user; }

  const Frame* frame;
  const SourceFile* file;
};

using Steps = std::vector<Step>;  // innermost first

// Time that was spent under one stack.
struct Work {
  Steps stack;
  std::string request;
  double ms = 0;
  bool is_of_other_thread = false;
  std::string task;
};

// What runs a job for its caller, and so is neither to blame nor a call.
bool is_plumbing(const Step& step) {
  const std::string& library = step.file->library;
  return library == "asyncio" || library == "concurrent" || library == "anyio" ||
         library == "queue" ||
         (library == "threading" &&
          (step.frame->name == "run" || step.frame->name.starts_with("_bootstrap"))) ||
         step.file->path.ends_with("starlette/concurrency.py");
}

// The innermost frame of the user's, or else of a package. But the line that imports a module
// answers for all of it, and a middleware does not answer for the route that it passes on to.
Steps::const_iterator find_owner(const Steps& stack) {
  const auto is_import = [](const Step& step) { return step.file->library == "importlib"; };
  const auto is_router = [](const Step& step) {
    return step.file->origin == Origin::package &&
           (step.file->path.ends_with("/routing.py") || step.file->path.ends_with("/web_app.py"));
  };
  const auto importer = std::find_if(stack.rbegin(), stack.rend(), is_import).base();
  const auto users_import = std::find_if(importer, stack.end(), std::mem_fn(&Step::is_users));
  if (importer != stack.begin() && users_import != stack.end()) return users_import;
  const auto user = std::ranges::find_if(stack, &Step::is_users);
  if (user != stack.end() && std::none_of(stack.begin(), user, is_router)) return user;
  return std::ranges::find_if(stack, [](const Step& step) {
    return step.file->origin == Origin::package && !is_plumbing(step);
  });
}

// A comprehension has a frame of its own before Python 3.12, but no name worth telling.
const Frame& function_around(Steps::const_iterator step, const Steps& stack) {
  while (step->frame->name.ends_with("comp>") || step->frame->name == "<genexpr>") {
    if (step + 1 == stack.end() || (step + 1)->file != step->file) break;
    ++step;
  }
  return *step->frame;
}

// FastAPI validates here, in pydantic's native code.
bool validates(const Step& step) {
  return step.file->library == "fastapi" &&
         (step.frame->name == "request_body_to_args" || step.frame->name == "serialize_response");
}

// What the user called decides, so a late import of json is an import.
std::string_view kind_by_frames(std::span<const Step> beneath) {
  if (!beneath.empty() && beneath.front().file->path.ends_with("fastapi/encoders.py")) return "";
  for (auto step = beneath.rbegin(); step != beneath.rend(); ++step) {
    const std::string_view kind =
        validates(*step) ? "pydantic" : kind_of_library(step->file->library, step->file->path);
    if (!kind.empty()) return kind;
  }
  return "";
}

struct Sighting {
  bool is_asleep = false;
  bool is_one_call = false;  // and not code that makes many quick ones
  bool is_job = false;       // of another thread
  bool held_gil = false;     // for all this time
};

void name_call(Blocker& blocker, const Step& owner, std::span<const Step> beneath, Sighting seen) {
  const SourceText& text = owner.file->text;
  std::vector<std::string> calls = calls_at(*owner.frame, text);
  const auto is_unknown = [&](const std::string& call) {
    return kind_of_call(call, seen.is_asleep).empty();
  };
  const auto callee = std::find_if_not(beneath.rbegin(), beneath.rend(), is_plumbing);
  if (callee != beneath.rend()) {
    const std::string& name = callee->frame->name;
    if (calls.size() > 1)
      std::erase_if(calls, [&](const auto& call) { return !call.ends_with(name); });
    blocker.library = callee->file->library;
    blocker.call = blocker.kind == "import" && calls.empty() ? "import"
                   : calls.size() == 1                       ? calls[0]
                                                             : name;
    if (blocker.call == "import") blocker.library = "";
    return;
  }
  if (!beneath.empty()) calls = {seen.is_job ? function_handed_over(*owner.frame, text) : ""};
  // A cursor does its work as it is iterated, and that is no call.
  const std::string_view line = trimmed(text.line(owner.frame->line));
  const bool iterates = calls.empty() && seen.is_one_call && line.starts_with("for ");
  if (iterates) calls = calls_in(line);
  if (iterates || calls.size() > 1) std::erase_if(calls, is_unknown);
  if (calls.size() != 1) return;
  if (!beneath.empty() || seen.is_asleep || seen.is_one_call || !is_unknown(calls[0]))
    blocker.call = calls[0];
  blocker.kind = kind_of_call(blocker.call, seen.is_asleep);
}

Blocker blocker_for(const Work& work, Sighting seen) {
  const Steps& stack = work.stack;
  const auto owner = find_owner(stack);
  Blocker blocker{.function = work.is_of_other_thread ? "(another thread)" : "(Python itself)",
                  .request = work.request,
                  .language = "python",
                  .blocked_ms = work.ms,
                  .is_well_captured = true};
  if (owner == stack.end()) return blocker;
  const Frame& function = function_around(owner, stack);
  blocker.function = function.name == "<module>" ? "(top level)" : function.name;
  blocker.file = shown(owner->file->path);
  blocker.line = owner->frame->line;
  blocker.function_line = function.start_line;
  blocker.file_is_missing = owner->file->is_missing;
  blocker.source = trimmed(owner->file->text.line(owner->frame->line)).substr(0, 200);
  if (!owner->is_users()) {
    blocker.library = owner->file->library;
    blocker.kind = kind_by_frames({stack.begin(), std::ranges::find_if(stack, &Step::is_users)});
    return blocker;
  }
  blocker.kind = kind_by_frames({stack.begin(), owner});
  name_call(blocker, *owner, {stack.begin(), owner}, seen);
  const auto awaits_in_loop = [](const Step& step) {
    return step.is_users() && is_in_awaiting_loop(*step.frame, step.file->text);
  };
  // An operator that holds the GIL is seen only at the next call, and these calls cannot have held
  // it.
  if (seen.held_gil && lets_go_of_gil(blocker.kind))
    std::tie(blocker.line, blocker.call, blocker.kind, blocker.source) =
        std::tuple{0U, "", "loop", ""};
  if (!blocker.kind.empty()) return blocker;
  if (seen.is_asleep) {
    blocker.kind = blocker.call.empty() ? "" : "blocking call";
  } else if (blocker.call.empty()) {
    blocker.kind = std::any_of(owner, stack.end(), awaits_in_loop) ? "starvation" : "loop";
  }
  return blocker;
}

// Each of the loop's captures stands for the time since the one before.
void share_among_captures(std::vector<Work>& own, const Evidence& evidence) {
  double last_ms = evidence.at_ms;
  for (Work& work : own) work.ms -= std::exchange(last_ms, work.ms);
  const double rest_ms = evidence.at_ms + evidence.length_ms - last_ms;
  if (!own.empty() && rest_ms < kLongestGapMs) own.back().ms += rest_ms;
}

void scale_to(std::vector<Work>& works, double total_ms) {
  double ms = 0;
  for (const Work& work : works) ms += work.ms;
  for (Work& work : works) work.ms *= ms > 0 ? total_ms / ms : 0;
}

// The same call on the same line is one blocker. The rest of a function is one, at its busiest
// line.
std::vector<Blocker> merged(const std::vector<Blocker>& parts) {
  std::map<std::string, std::map<std::uint64_t, Blocker>> groups;  // by identity, and line
  for (const Blocker& part : parts) {
    const auto [known, is_new] = groups[identity_of(part)].try_emplace(part.line, part);
    if (!is_new) known->second.blocked_ms += part.blocked_ms;
  }
  std::vector<Blocker> blockers;
  for (const auto& [identity, lines] : groups) {
    const auto time_of = [](const auto& each) { return each.second.blocked_ms; };
    Blocker& blocker = blockers.emplace_back(std::ranges::max_element(lines, {}, time_of)->second);
    blocker.blocked_ms = 0;
    for (const auto& each : lines) blocker.blocked_ms += time_of(each);
  }
  return blockers;
}

class PythonExplainer final : public Explainer {
 public:
  explicit PythonExplainer(std::filesystem::path agent) : agent_{std::move(agent)} {}

  void share_out(const Evidence& evidence, LoopStall& stall, bool keeps_samples) override {
    if (files_.size() > kMostFiles) files_.clear();
    const std::vector<Work> works = work_in(evidence);
    std::vector<Blocker> parts;
    for (const Work& work : works) {
      Blocker& part = parts.emplace_back(blocker_for(work, sighting_of(work, works, evidence)));
      if (work.is_of_other_thread) part.kind = "GIL";
      if (part.kind == "loop" && has_many_tasks(works)) part.kind = "";
      if (!keeps_samples) continue;
      auto& [frames, ms] = stall.samples.emplace_back(std::vector<StackFrame>{}, work.ms);
      for (auto step = work.stack.rbegin(); step != work.stack.rend(); ++step)
        frames.push_back({step->frame->name, shown(step->file->path), step->frame->start_line});
    }
    stall.blockers = merged(parts);
  }

  Blocker user_of(const PoolJob& job) override {
    if (files_.size() > kMostFiles) files_.clear();
    Blocker user = blocker_for({steps_of(job.stack), job.request, job.held_ms, true},
                               {.is_one_call = true, .is_job = true});
    user.kind = "pool";
    return user;
  }

 private:
  Steps steps_of(const Stack& stack) {
    Steps steps;
    for (const Frame& frame : stack) {
      auto known = files_.find(frame.url);
      if (known == files_.end()) known = files_.emplace(frame.url, source_file(frame.url)).first;
      if (frame.url.starts_with(agent_.native())) continue;
      if (known->second.origin != Origin::native) steps.push_back({&frame, &known->second});
    }
    return steps;
  }

  // While the loop waited for the GIL, the time is that of the threads that ran. If that was most
  // of the stall, the loop's own lines answer only for what they computed.
  std::vector<Work> work_in(const Evidence& evidence) {
    std::vector<Work> own;
    std::vector<Work> others;
    for (const Capture& each : evidence.captures) {
      const bool is_other = each.is_of_other_thread;
      (is_other ? others : own)
          .push_back({steps_of(each.stack), each.request, is_other ? each.cpu_ms : each.at_ms,
                      is_other, each.task});
    }
    share_among_captures(own, evidence);
    const bool was_gil_free =
        others.empty() && own.size() > 2;  // or the agent could not have looked
    if (4 * evidence.contended_ms < evidence.length_ms || was_gil_free) return own;
    const bool mostly_waited = 2 * evidence.contended_ms > evidence.length_ms;
    const double own_ms = mostly_waited ? evidence.time.ms_on(threads::Cause::computing)
                                        : evidence.length_ms - evidence.contended_ms;
    std::erase_if(others, [](const Work& work) {
      return lets_go_of_gil(blocker_for(work, {.is_job = true}).kind);
    });
    if (others.empty()) others.push_back({.ms = 1, .is_of_other_thread = true});
    scale_to(own, own_ms);
    scale_to(others, evidence.length_ms - own_ms);
    if (4 * own_ms > evidence.length_ms) others.insert(others.end(), own.begin(), own.end());
    return others;
  }

  static Sighting sighting_of(const Work& work, const std::vector<Work>& all,
                              const Evidence& evidence) {
    const auto place_of = [](const Work& each) {
      const Frame none;
      const Frame& top = each.stack.empty() ? none : *each.stack.front().frame;
      return std::tuple{top.url, top.start_line, top.line, top.column, top.end_line};
    };
    double here_ms = 0;
    int seen_here = 0;
    bool moved = false;
    const auto here = place_of(work);
    for (const Work& each : all) {
      const auto there = place_of(each);
      if (there == here) here_ms += each.ms;
      seen_here += there == here ? 1 : 0;
      moved |= there != here && std::get<0>(there) == std::get<0>(here) &&
               std::get<1>(there) == std::get<1>(here);
    }
    const double asleep_ms =
        evidence.time.ms_on(threads::Cause::blocking_call) - evidence.contended_ms;
    return {.is_asleep = !work.is_of_other_thread &&
                         2 * asleep_ms > std::max(here_ms, evidence.length_ms / 2),
            .is_one_call = work.ms > kLongestGapMs || (seen_here > 2 && !moved),
            .is_job = work.is_of_other_thread,
            .held_gil = !work.is_of_other_thread && work.ms > kLongestGapMs &&
                        2 * work.ms > evidence.length_ms};
  }

  static bool has_many_tasks(const std::vector<Work>& works) {
    std::set<std::string> tasks;
    for (const Work& work : works) tasks.insert(work.task);
    return tasks.size() > 2 && 2 * tasks.size() > works.size();
  }

  const std::filesystem::path agent_;
  std::map<std::string, SourceFile> files_;
};

}  // namespace

std::unique_ptr<Explainer> make_explainer(std::filesystem::path agent) {
  return std::make_unique<PythonExplainer>(std::move(agent));
}

}  // namespace looplab::watch::python
