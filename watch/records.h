#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

// What an agent sends: raw stacks and times, one line of JSON each. They are the same for every
// runtime. Times are in milliseconds on the system's monotonic clock, and lines and columns count
// from 1.

namespace looplab::watch {

inline constexpr int kRecordsVersion = 1;

// A function, in the code that runs.
struct Frame {
  std::string name;
  std::string url;  // empty for native code
  int start_line = 0;
  int start_column = 0;
  int line = 0;  // where it had got to; only a Capture knows
  int column = 0;
  int end_line = 0;  // of the call that it is in, where the runtime tells
  int end_column = 0;
};

using Stack = std::vector<Frame>;  // innermost first

// [method, path, base, pattern]
struct Request {
  std::string method;
  std::string path;     // without its query
  std::string base;     // the part of that before the pattern
  std::string pattern;  // if a framework has chosen a route
};

// {"version": 1, "key": KEY, "language"}, which comes first.
struct Hello {
  int version = 0;
  std::string key;
  std::string language;  // how to read its stacks; empty for JavaScript
};

// {"milestone": {"name", "at_ms", "status"}}
struct Milestone {
  // "waited", "rested" or "listened", which end start-up; "exited"; "lost", if records were;
  // "second loop", if one serves unwatched; or "awake".
  std::string name;
  double at_ms = 0;
  int status = 0;
};

// {"stall": {...}}. While it lasts, each replaces the last of the same turn.
struct StallRecord {
  double turn = 0;
  double at_ms = 0;
  double length_ms = 0;
  bool has_ended = false;
  double heap_share = 0;  // of its limit
};

// {"capture": {..., "frames": [[name, url, start line, start column, line, column]]}}
// It has every line, but has to wait for the interpreter to run.
struct Capture {
  double at_ms = 0;
  double late_ms = 0;  // how long it waited
  std::string task;    // differs between two callbacks, or two steps of a coroutine
  Stack stack;
  double cpu_ms = 0;                // that its thread has run since it was last seen
  bool is_of_other_thread = false;  // than the loop's
  std::vector<Request> owners;      // its "request", if the agent knows that at once
  std::string request;              // their name
};

inline constexpr double kBetweenCapturesMs = 25;

// One that came later than this waited for native code, and the program has moved on since.
inline constexpr double kPromptCaptureMs = 10;

// It also sees native code, but has lines only for its innermost function.
struct Sample {
  double at_ms = 0;
  Stack stack;
  std::vector<std::pair<int, int>> lines;  // and how often this stack was seen on each
};

// {"profile": {"until_ms", "functions": [[name, url, start line, start column]],
//              "calls": [[id, function, [callee's id], [[line, count]]]], "samples": [[at_ms,
//              id]]}}
struct Profile {
  double until_ms = 0;
  std::vector<Sample> samples;
};

// {"script": {...}}, before the first stack with a URL that is not simply a file to read.
struct Script {
  std::string url;
  std::string text;                // if it was compiled in memory
  std::string map;                 // if the runtime has one
  std::vector<std::string> hosts;  // files that may hold it in a string
  bool is_as_on_disk = false;
};

// {"owners": {"capture_ms", "requests"}}: a capture fell in one of these. It may be told again.
struct Owners {
  double capture_ms = 0;
  std::vector<Request> requests;
};

// {"route": request}, with no path, from a framework whose requests do not know theirs.
struct Route {
  Request request;
};

// {"served": request}, for the first good reply of each route.
struct Served {
  Request request;
};

// {"loop": {"thread"}}: which thread runs the loop now, or 0. Until then, it is the main thread.
struct LoopThread {
  int thread = 0;
};

struct PoolJob {
  double held_ms = 0;
  Stack stack;
  std::vector<Request> owners;
  std::string request;
};

// {"pool": {"name", "threads", "at_ms", "full_ms", "jobs": [{"held_ms", "frames", "request"}]}},
// for the time since the last.
struct PoolRecord {
  std::string name;
  std::uint64_t threads = 0;
  double at_ms = 0;
  double full_ms = 0;
  std::vector<PoolJob> jobs;
};

using Record = std::variant<Hello, Milestone, StallRecord, Capture, Profile, Script, Owners, Route,
                            Served, LoopThread, PoolRecord>;

Record parse_record(std::string_view line);  // throws if it is none of these

}  // namespace looplab::watch
