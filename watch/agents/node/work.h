#pragma once

#include "watch/agents/node/kinds.h"

// From the raw stacks of a stall to pieces of work, each with an owner and a request.

namespace looplab::watch::node {

// The agent's own frames, and whatever they called, are not the program's.
Functions functions_in(const Stack& stack, Sources& sources);

// The innermost frame of the user's, or else the way into the innermost package.
void find_owner(Work& work);

// Each sample stands for the time since the one before. With none, as in a stall that is still
// going on, the captures do.
std::vector<Work> work_in(const Evidence& evidence, Sources& sources);

// A capture places a function at its keyword or its name, and a sample at its parameters.
bool is_same_function(const Frame& one, const Frame& other);

// A sample is of the request of the nearest capture that saw its owner: on the stack, or by having
// to wait for its native call.
void find_requests(std::vector<Work>& works, const std::vector<Capture>& captures);

}  // namespace looplab::watch::node
