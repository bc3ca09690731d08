#pragma once

#include <filesystem>
#include <memory>

#include "watch/agents/node/sources.h"
#include "watch/attribution.h"

namespace looplab::watch::node {

std::unique_ptr<Explainer> make_explainer(std::filesystem::path agent, ScriptCache& cache);

}  // namespace looplab::watch::node
