#pragma once

#include <string>

#include "lessons/run.h"

namespace looplab::lessons {

// The reply to a run: the commonest order with its events, the JavaScript, and the tally.
std::string to_json(const Lesson& lesson, const Tally& tally);

// The name and title of each built-in lesson.
std::string catalogue_json();

}  // namespace looplab::lessons
