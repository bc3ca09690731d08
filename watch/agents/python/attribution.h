#pragma once

#include <filesystem>
#include <memory>

#include "watch/attribution.h"

namespace looplab::watch::python {

std::unique_ptr<Explainer> make_explainer(std::filesystem::path agent);

}  // namespace looplab::watch::python
