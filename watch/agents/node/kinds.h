#pragma once

#include "watch/agents/node/sources.h"
#include "watch/watched_process.h"

// What Node's stacks mean.

namespace looplab::watch::node {

// Time that was spent under one stack.
struct Work {
  Functions stack;
  std::vector<std::pair<int, int>> lines;  // of its innermost function that has any
  double at_ms = 0;
  double ms = 0;
  double collecting_ms = 0;  // the part of that in garbage collection

  const Function* owner = nullptr;   // the frame that answers for it, unless Node itself does
  const Function* callee = nullptr;  // what a user's function called
  Functions beneath;                 // the frames inside the user's, or all of them

  std::string request;
  Place place;
  std::string call;
  std::string library;
  bool is_plain_code = false;  // the time went to the owner's own statements
};

bool is_collecting(const Functions& stack);
bool loads_modules(const Functions& stack);  // and does so from the outermost frame on

// How the owner's text would spell the call that took the time.
std::vector<std::string> names_to_search(const Work& work);

// JavaScript serves a capture at once, and native code keeps it waiting.
enum class Code { unknown, javascript, native };

// What captures saw of the owner.
struct Sighting {
  std::string native_call;
  Code code = Code::unknown;
};

// Sets `call` and `library`, once the place is known.
void name_call(Work& work, const Sighting& sighting, Sources& sources);

std::string name_of_owner(const Work& work);

// The row of the table of advice that the evidence supports, or none.
std::string kind_of(const Work& work, const Evidence& evidence, Sources& sources);

}  // namespace looplab::watch::node
