#pragma once

#include "watch/agents/node/kinds.h"

namespace looplab::watch::node {

// Shares one sample out among the lines of its owner, by the best evidence that there is.
std::vector<Work> split_by_line(const Work& work, const Evidence& evidence, Sources& sources);

}  // namespace looplab::watch::node
