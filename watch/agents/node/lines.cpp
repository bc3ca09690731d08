#include "watch/agents/node/lines.h"

#include <algorithm>

#include "watch/agents/node/javascript.h"
#include "watch/agents/node/work.h"

namespace looplab::watch::node {
namespace {

// A line of the owner's, and how much speaks for it.
struct Hit {
  Place place;
  double weight = 1;
  std::string native_call;  // that a capture found it in
};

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

}  // namespace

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

}  // namespace looplab::watch::node
