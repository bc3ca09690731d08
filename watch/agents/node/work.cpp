#include "watch/agents/node/work.h"

#include <algorithm>
#include <utility>

namespace looplab::watch::node {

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

bool is_same_function(const Frame& one, const Frame& other) {
  constexpr int kLongestHead = 60;
  const auto last_name = [](const std::string& name) { return name.substr(name.rfind('.') + 1); };
  return one.start_line == other.start_line &&
         std::abs(one.start_column - other.start_column) <= kLongestHead &&
         (one.name.empty() || other.name.empty() || last_name(one.name) == last_name(other.name)) &&
         path_of(one.url) == path_of(other.url);
}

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

}  // namespace looplab::watch::node
