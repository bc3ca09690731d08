#include "watch/agents/node/attribution.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/text.h"
#include "watch/agents/node/javascript.h"
#include "watch/agents/node/kinds.h"

namespace looplab::watch::node {
namespace {

constexpr double kBetweenCapturesMs = 25;

// A line of the owner's, and how much speaks for it.
struct Hit {
  Place place;
  double weight = 1;
  std::string native_call;  // that a capture found it in
};

// The agent's own frames, and whatever they called, are not the program's.
Functions functions_in(const Stack& stack, Sources& sources) {
  Functions functions;
  bool has_program_code = false;
  for (const Frame& frame : stack) {
    const Function& function = sources.function_of(frame);
    has_program_code |= function.origin() <= Origin::package;
    const bool is_evaluated =
        frame.url.empty() && frame.start_line > 0 && functions.empty();  // to capture
    if (function.origin() == Origin::agent && !has_program_code) functions.clear();
    if (function.origin() != Origin::agent && !is_evaluated) functions.push_back(&function);
  }
  return functions;
}

// The innermost frame of the user's, or else the way into the innermost package.
void find_owner(Work& work) {
  const Functions& stack = work.stack;
  const auto is_from = [](Origin origin) {
    return [origin](const Function* each) { return each->origin() == origin; };
  };
  const auto user = std::ranges::find_if(stack, is_from(Origin::user));
  const auto package = std::ranges::find_if(stack, is_from(Origin::package));
  work.beneath = {stack.begin(), user};
  if (user != stack.end()) {
    work.owner = *user;
    // Native frames only pass a call on, as Array.map does, unless there is nothing else.
    const auto called =
        std::find_if_not(work.beneath.rbegin(), work.beneath.rend(), is_from(Origin::native));
    if (!work.beneath.empty())
      work.callee = called == work.beneath.rend() ? work.beneath.back() : *called;
  } else if (package != stack.end()) {
    work.owner = *std::find_if(stack.rbegin(), stack.rend(), [&](const Function* each) {
      return each->file->library == (*package)->file->library;
    });
  }
}

// Each sample stands for the time since the one before. With none, as in a stall that is still
// going on, the captures do.
std::vector<Work> work_in(const Evidence& evidence, Sources& sources) {
  std::vector<Sample> from_captures;
  for (const Capture& capture : evidence.captures) {
    const bool is_later = evidence.samples.empty() ||
                          (!evidence.has_ended && capture.at_ms > evidence.samples.back().at_ms);
    if (!is_later) continue;
    // A sample would have no frame for a builtin that the innermost function is in.
    Stack stack = capture.stack;
    const auto user = std::ranges::find_if(stack, [&](const Frame& frame) {
      return sources.function_of(frame).origin() <= Origin::runtime;
    });
    stack.erase(stack.begin(), user);
    if (!stack.empty()) from_captures.push_back({capture.at_ms, std::move(stack)});
  }
  std::vector<Work> works;
  double last_ms = evidence.at_ms;
  for (const std::vector<Sample>* samples : {&evidence.samples, &std::as_const(from_captures)}) {
    for (const Sample& sample : *samples) {
      const double ms = sample.at_ms - std::exchange(last_ms, sample.at_ms);
      Work work{.stack = functions_in(sample.stack, sources),
                .lines = sample.lines,
                .at_ms = sample.at_ms,
                .ms = ms};
      if (is_collecting(work.stack)) work.collecting_ms = ms;
      if (work.collecting_ms > 0 &&
          !works.empty()) {  // it has no stack, and goes to what ran before
        works.back().ms += ms;
        works.back().collecting_ms += ms;
      } else if (!work.stack.empty()) {
        if (work.stack.front()->frame.name != sample.stack.front().name) work.lines.clear();
        find_owner(work);
        works.push_back(std::move(work));
      }
    }
  }
  if (evidence.has_ended && !works.empty())
    works.back().ms += evidence.at_ms + evidence.length_ms - last_ms;
  return works;
}

// A capture places a function at its keyword or its name, and a sample at its parameters.
bool is_same_function(const Frame& one, const Frame& other) {
  constexpr int kLongestHead = 60;
  const auto last_name = [](const std::string& name) { return name.substr(name.rfind('.') + 1); };
  return one.start_line == other.start_line &&
         std::abs(one.start_column - other.start_column) <= kLongestHead &&
         (one.name.empty() || other.name.empty() || last_name(one.name) == last_name(other.name)) &&
         path_of(one.url) == path_of(other.url);
}

// A sample is of the request of the nearest capture that saw its owner: on the stack, or by having
// to wait for its native call.
void find_requests(std::vector<Work>& works, const std::vector<Capture>& captures) {
  if (std::ranges::all_of(captures, &std::string::empty, &Capture::request)) return;
  const auto distance = [](const Work& work, const Capture& capture) {
    return std::max(work.at_ms - capture.at_ms, capture.at_ms - capture.late_ms - work.at_ms);
  };
  std::map<const Function*, std::vector<Work*>> by_owner;
  for (Work& work : works) by_owner[work.owner].push_back(&work);
  for (const auto& group : by_owner) {
    const auto is_owner = [&](const Frame& frame) {
      return group.first && is_same_function(frame, group.first->frame);
    };
    std::vector<const Capture*> witnesses;
    for (const Capture& capture : captures) {
      const auto kept_it_waiting = [&](const Work* work) { return distance(*work, capture) < 0; };
      if (std::ranges::any_of(capture.stack, is_owner) ||
          std::ranges::any_of(group.second, kept_it_waiting))
        witnesses.push_back(&capture);
    }
    if (witnesses.empty()) continue;
    for (Work* work : group.second) {
      work->request = std::ranges::min(witnesses, {}, [&](const Capture* capture) {
                        return distance(*work, *capture);
                      })->request;
    }
  }
}

// Where captures found the owner: calling the callee if that has a script, and else on top.
std::vector<Hit> captured_hits(const Work& work, const Evidence& evidence, Sources& sources) {
  const bool calls_script = work.callee && work.callee->origin() != Origin::native;
  std::vector<Hit> hits;
  for (const Capture& capture : evidence.captures) {
    const Frame* called = nullptr;
    std::string native_call;
    for (const Frame& frame : capture.stack) {
      if (frame.url.empty() && !frame.name.empty() && !called) native_call = frame.name;
      if (frame.url.empty() || sources.function_of(frame).origin() == Origin::agent) continue;
      const bool is_match =
          calls_script ? called && is_same_function(*called, work.callee->frame)
                       : !called && (capture.late_ms < kPromptCaptureMs || !native_call.empty());
      if (is_match && is_same_function(frame, work.owner->frame)) {
        hits.push_back({sources.locate(frame.url, {frame.line, frame.column}),
                        kBetweenCapturesMs + capture.late_ms, calls_script ? "" : native_call});
        break;
      }
      called = &frame;
    }
  }
  return hits;
}

// The profiler's own counts. Node 20 also counts the lines of inlined functions, of any file.
std::vector<Hit> sampled_hits(const Work& work, Sources& sources) {
  const Function& owner = *work.owner;
  const SourceText& text = owner.file->text;
  std::vector<Hit> hits;
  for (const auto& [line, count] : work.lines) {
    const Place place = sources.locate_line(owner.frame.url, line);
    const bool is_own =
        place.file == owner.file && place.position.line >= owner.position.line &&
        (owner.body.empty() ||
         place.position.line <= text.line_at(owner.body_offset + owner.body.size()));
    if (is_own && place.position.line > 0) hits.push_back({place, static_cast<double>(count)});
  }
  return hits;
}

// If the function's text has just one such call, then that was it.
std::vector<Hit> only_call(const Work& work) {
  const Function& owner = *work.owner;
  const std::vector<std::size_t> calls = find_calls(owner.body, names_to_search(work));
  if (calls.size() != 1) return {};
  Place place = owner;
  if (place.position.line > 0)
    place.position = {owner.file->text.line_at(owner.body_offset + calls[0]), 1};
  return {{place}};
}

Code code_run_by(const Work& work, const Evidence& evidence, Sources& sources) {
  constexpr double kAtOnceMs = 1;
  double native_ms = 0;
  for (const Capture& capture : evidence.captures) {
    const Functions stack = functions_in(capture.stack, sources);
    const bool is_on_top =
        !stack.empty() && is_same_function(stack.front()->frame, work.owner->frame);
    if (capture.late_ms > kAtOnceMs) native_ms += capture.late_ms;
    if (capture.late_ms <= kAtOnceMs && is_on_top) native_ms -= kBetweenCapturesMs;
  }
  return native_ms == 0 ? Code::unknown : native_ms > 0 ? Code::native : Code::javascript;
}

// From the best evidence that there is. The line of the last is not known.
std::vector<Hit> hits_of(const Work& work, Code code, const Evidence& evidence, Sources& sources) {
  const bool calls_native = work.callee && work.callee->origin() == Origin::native;
  std::vector<Hit> captured = captured_hits(work, evidence, sources);
  // A capture that is not in a native call says nothing of where one was made.
  if (calls_native) std::erase_if(captured, [](const Hit& hit) { return hit.native_call.empty(); });

  std::vector<Hit> hits;
  if (!work.callee || (calls_native && work.beneath.size() == 1))
    hits = sampled_hits(work, sources);
  for (Hit& hit : hits) {
    for (const Hit& other : captured) {
      if (other.place.position.line == hit.place.position.line && !other.native_call.empty())
        hit.native_call = other.native_call;
    }
  }
  if (hits.empty()) hits = captured;
  if (hits.empty() && (work.callee || code == Code::native)) hits = only_call(work);
  if (hits.empty()) hits = {{{work.owner->file, {}, work.owner->needs_source_map}}};
  return hits;
}

// The share of one sample that goes to one line.
std::vector<Work> split_by_line(const Work& work, const Evidence& evidence, Sources& sources) {
  if (!work.owner) return {work};
  const bool is_users = work.owner->origin() == Origin::user;
  const Code code = is_users && !work.callee ? code_run_by(work, evidence, sources) : Code::unknown;
  const std::vector<Hit> hits =
      is_users ? hits_of(work, code, evidence, sources) : std::vector<Hit>{{*work.owner}};
  std::map<std::pair<int, std::string>, Hit> by_line;
  double total = 0;
  for (const Hit& hit : hits) {
    const auto [known, is_new] =
        by_line.try_emplace({hit.place.position.line, hit.native_call}, hit);
    if (!is_new) known->second.weight += hit.weight;
    total += hit.weight;
  }
  std::vector<Work> parts;
  for (const auto& [key, hit] : by_line) {
    Work& part = parts.emplace_back(work);
    part.place = hit.place;
    part.ms *= hit.weight / total;
    part.collecting_ms *= hit.weight / total;
    name_call(part, {hit.native_call, code}, sources);
  }
  return parts;
}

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
    if (!work.owner) return blocker_at(work);
    const auto frame = std::ranges::find_if(
        job.stack, [&](const Frame& each) { return &sources_.function_of(each) == work.owner; });
    work.place = sources_.locate(frame->url, {frame->line, frame->column});
    name_call(work, {}, sources_);
    return blocker_at(work);
  }

 private:
  Sources sources_;
};

}  // namespace

std::unique_ptr<Explainer> make_explainer(std::filesystem::path agent, ScriptCache& cache) {
  return std::make_unique<NodeExplainer>(std::move(agent), cache);
}

}  // namespace looplab::watch::node
