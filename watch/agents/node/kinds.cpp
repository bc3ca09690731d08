#include "watch/agents/node/kinds.h"

#include <algorithm>
#include <cstring>

#include "watch/agents/node/javascript.h"

namespace looplab::watch::node {
namespace {

using threads::Activity;
using threads::Cause;

constexpr int kLongestLine = 200;
constexpr double kMuchCollecting = 0.2;
constexpr double kOneSampleMs = 30;  // at most: they are 20 ms apart, and may be late
constexpr double kNearHeapLimit = 0.7;

// V8 counts the time in these as their caller's own, so only the text can show them.
const std::vector<std::string> kUnseenBuiltins = {
    "JSON.parse",          "JSON.stringify",    "structuredClone", "Atomics.wait",
    "Intl.DateTimeFormat", "Intl.NumberFormat", "Intl.Collator",   "toLocaleString",
    "toLocaleDateString",  "toLocaleTimeString"};

constexpr std::string_view kRegexMethods[] = {"test",   "exec",  "match",   "matchAll",
                                              "search", "split", "replace", "replaceAll"};

bool any_frame(const Functions& frames, std::string_view file, std::string_view name_ends = "") {
  return std::ranges::any_of(frames, [&](const Function* each) {
    return each->file->path.starts_with(file) && each->name.ends_with(name_ends);
  });
}

bool uses(const Work& work, std::string_view library) {
  return work.library == library || std::ranges::any_of(work.beneath, [&](const Function* each) {
           return each->file->library == library;
         });
}

bool formats_a_stack(const Work& work) {
  return any_frame(work.beneath, "node:internal/errors", "prepareStackTraceCallback") ||
         any_frame(work.beneath, "node:internal/errors", "prepareStackTrace");
}

bool is_queue(const Function* function) {
  return function->origin() == Origin::native ||
         function->file->path == "node:internal/process/task_queues";
}

// The owner's own code on the line that it was placed at.
std::string_view code_at(const Work& work) {
  const SourceText& text = work.owner->file->text;
  const int line = work.place.position.line;
  if (line == 0 || work.place.file != work.owner->file) return {};
  const auto within_body = [&](std::size_t offset) {
    return std::min(offset - std::min(offset, work.owner->body_offset), work.owner->body.size());
  };
  const std::size_t start = text.offset_of({line, 1});
  return std::string_view{work.owner->body}.substr(
      within_body(start), within_body(start + text.line(line).size()) - within_body(start));
}

std::string only_one_in(std::string_view code, const std::vector<std::string>& names) {
  std::vector<std::string> found;
  std::ranges::copy_if(names, std::back_inserter(found),
                       [&](const std::string& name) { return !find_calls(code, {name}).empty(); });
  return found.size() == 1 ? found.front() : "";
}

// The last method on the line that a loaded addon has, as `all` in db.prepare(sql).all().
void name_call_into_addon(Work& work, Sources& sources) {
  const std::string_view code = code_at(work);
  for (auto dot = code.find('.'); dot != std::string_view::npos; dot = code.find('.', dot + 1)) {
    const std::string method{first_name_in(code.substr(dot + 1))};
    if (method.empty() || !code.substr(dot + 1 + method.size()).starts_with('(')) continue;
    if (std::string library = sources.addon_with(method); !library.empty()) {
      work.call = method;
      work.library = std::move(library);
    }
  }
}

// As the user wrote it, where it goes by another name inside: Papa.parse is CsvToJson there.
std::string name_of_callee(const Work& work) {
  std::string inside = work.callee->name.substr(work.callee->name.rfind('.') + 1);
  const std::string_view code = code_at(work);
  if (inside == "syncBufferWrapper") {
    const std::vector<std::size_t> calls = find_calls(code, {"*Sync"});
    return calls.size() == 1
               ? std::string{last_name_in(code.substr(0, calls[0] + std::strlen("Sync")))}
               : "";
  }
  if (work.callee->origin() != Origin::package || code.empty() ||
      !find_calls(code, {inside}).empty())
    return inside;
  const SourceText& text = work.place.file->text;
  const std::string_view site = text.all().substr(text.offset_of(work.place.position));
  const std::string_view written = first_name_in(site);
  return !written.empty() && site.substr(written.size()).starts_with('(') ? std::string{written}
                                                                          : inside;
}

// A package's busiest line says what it was doing, unless it is minified.
std::string builtin_in_package(const Work& work, Sources& sources) {
  const Function& innermost = *work.stack.front();
  if (innermost.origin() != Origin::package || work.lines.empty() ||
      innermost.frame.start_column > kLongestLine)
    return "";
  const int line = std::ranges::max(work.lines, {}, &std::pair<int, int>::second).first;
  const SourceText& text = sources.text_of_package(innermost.frame.url);
  return std::ssize(text.line(line)) < kLongestLine
             ? only_one_in(text.line(line), {"JSON.parse", "JSON.stringify"})
             : "";
}

// V8 names compiled code by its pattern. A first run is interpreted, and then only the line has it.
std::string_view pattern_of(const Work& work) {
  for (const Function* each : work.beneath) {
    if (each->name == "RegExp") return each->frame.name;
  }
  const std::string_view line = work.place.file->text.line(work.place.position.line);
  const std::size_t start = line.find('/');
  return start == std::string_view::npos ? "" : line.substr(start, line.rfind('/') - start);
}

// Whether most of the stall went by in callbacks too short to be caught twice.
bool is_in_short_pieces(const Evidence& evidence) {
  const std::vector<Capture>& captures = evidence.captures;
  std::size_t changes = 0;
  for (std::size_t i = 1; i < captures.size(); ++i)
    changes += captures[i].task != captures[i - 1].task ? 1 : 0;
  // Captures wait for native code, so two long calls give two of them as well.
  const bool were_prompt = std::ranges::all_of(
      captures, [](const Capture& each) { return each.late_ms < kPromptCaptureMs; });
  return changes >= (were_prompt ? 1 : 2) && 2 * changes >= captures.size();
}

bool collects_much(const Work& work) { return work.collecting_ms > kMuchCollecting * work.ms; }

// Captures are served while the thread sleeps, and it is in no call that waits.
bool is_paused_by_debugger(const Work& work, const Evidence& evidence) {
  const bool is_on_lock = evidence.time.main_cause() == Cause::blocking_call &&
                          evidence.time.main_activity(Cause::blocking_call) == Activity::lock;
  const auto is_in_wait = [](const Capture& capture) {
    return std::ranges::count(capture.stack, "wait", &Frame::name) > 0;
  };
  return is_on_lock && work.call.empty() && !collects_much(work) && evidence.captures.size() > 2 &&
         std::ranges::none_of(evidence.captures, is_in_wait) && !is_in_short_pieces(evidence);
}

std::string kind_by_frames(const Work& work) {
  const Functions& frames = work.beneath;
  if (formats_a_stack(work))
    return uses(work, "node:source_map") || work.library.find("source-map") != std::string::npos
               ? "stack trace"
               : "";
  if (any_frame(frames, "node:internal/modules/")) return "require";
  if (uses(work, "bcryptjs")) return "bcryptjs";
  if (uses(work, "bcrypt") || any_frame(frames, "node:internal/crypto/pbkdf2") ||
      any_frame(frames, "node:internal/crypto/scrypt"))
    return "hash";
  if (uses(work, "better-sqlite3") || uses(work, "node:sqlite")) return "sqlite";
  if (any_frame(frames, "node:zlib")) return "zlib";
  if (any_frame(frames, "node:child_process", "Sync")) return "child process";
  if (any_frame(frames, "node:child_process")) return "spawn";
  return any_frame(frames, "node:fs", "Sync") ? "file" : "";
}

}  // namespace

bool is_collecting(const Functions& stack) {
  return !stack.empty() && stack.front()->name == "(garbage collector)";
}

bool loads_modules(const Functions& stack) {
  const auto outermost = std::find_if_not(stack.rbegin(), stack.rend(), is_queue);
  return outermost != stack.rend() && (any_frame({*outermost}, "node:internal/modules/") ||
                                       any_frame({*outermost}, "node:internal/main/"));
}

std::vector<std::string> names_to_search(const Work& work) {
  if (!work.callee) return kUnseenBuiltins;
  if (formats_a_stack(work)) return {".stack"};
  if (work.callee->name == "syncBufferWrapper") return {"*Sync"};  // as zlib's all are inside
  if (work.callee->name == "RegExp") return {std::begin(kRegexMethods), std::end(kRegexMethods)};
  return {std::string{last_name_in(work.callee->name)}};
}

void name_call(Work& work, const Sighting& sighting, Sources& sources) {
  const std::string& native_call = sighting.native_call;
  if (work.owner->origin() != Origin::user) {
    work.library = work.owner->file->library;
  } else if (!work.callee) {
    const bool is_regex =
        std::ranges::count(kRegexMethods, native_call) > 0 || native_call.starts_with("[Symbol.");
    work.call =
        is_regex && native_call != "split" ? "RegExp" : only_one_in(code_at(work), kUnseenBuiltins);
    // A formatter is quick enough to be caught between two. One long call is not.
    const bool is_one_call = work.call.starts_with("JSON.") || work.call == "structuredClone";
    if (is_one_call && sighting.code == Code::javascript) work.call.clear();
    if (work.call.empty() && sighting.code == Code::native) name_call_into_addon(work, sources);
    work.is_plain_code = sighting.code == Code::javascript || !sources.has_addons();
  } else if (formats_a_stack(work)) {
    work.call = "error.stack";
    for (const Function* each : work.beneath) {
      if (each->origin() == Origin::package) work.library = each->file->library;
    }
  } else {
    work.call = name_of_callee(work);
    work.library =
        work.call == "require" || work.call == "structuredClone" ? "" : work.callee->file->library;
    if (work.callee->origin() == Origin::native && work.call != "RegExp")
      work.library = sources.addon_with(work.call);
  }
}

std::string name_of_owner(const Work& work) {
  return work.owner                  ? work.owner->name
         : is_collecting(work.stack) ? "(garbage collector)"
                                     : "(Node itself)";
}

std::string kind_of(const Work& work, const Evidence& evidence, Sources& sources) {
  if (is_paused_by_debugger(work, evidence)) return "debugger";
  if (std::string kind = kind_by_frames(work); !kind.empty()) return kind;
  // Node loads parts of itself on first use, as for fetch. That happens once, and needs no cure.
  if (any_frame(work.beneath, "node:internal/bootstrap/realm")) return "";
  if (collects_much(work) && evidence.heap_share > kNearHeapLimit) return "heap limit";
  if (work.call == "RegExp") return has_nested_repeat(pattern_of(work)) ? "regex" : "long text";
  if (work.call.starts_with("Intl.") || work.call.starts_with("toLocale")) return "Intl";
  if (work.call.starts_with("JSON.")) return work.call;
  // A framework's res.json, or its body parser, is the same work as the user's own call.
  if (std::string builtin = builtin_in_package(work, sources); !builtin.empty()) return builtin;
  // A collection also sleeps, as it waits for its helper threads.
  if (evidence.time.main_cause() == Cause::blocking_call && !collects_much(work)) return "";

  if (is_in_short_pieces(evidence)) {
    const auto outermost = std::find_if_not(work.stack.rbegin(), work.stack.rend(), is_queue);
    if (outermost != work.stack.rend() && (*outermost)->origin() == Origin::runtime)
      return "many requests";
    return evidence.captures.size() > 2 ? "starvation" : "";  // any one await makes two pieces
  }
  const auto is_package = [](const Function* each) { return each->origin() == Origin::package; };
  if (std::ranges::any_of(work.beneath, is_package)) return "library";
  if (collects_much(work)) return work.collecting_ms > kOneSampleMs ? "garbage collection" : "";
  return work.call.empty() && work.is_plain_code ? "loop" : "";
}

}  // namespace looplab::watch::node
