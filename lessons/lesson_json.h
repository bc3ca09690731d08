#pragma once

#include <string>

#include "lessons/lesson.h"

namespace looplab::lessons {

// The reply to a run: the order shown with its events, the JavaScript, the tally and the verdict.
std::string to_json(const Lesson& lesson, const Playback& playback);

// For a page that has no server to ask: the verdict on each right start of a guess, alone and with
// each line that could follow it. It is null where the lines are too many to guess.
std::string verdicts_json(const Playback& playback);

// The name and title of each built-in lesson.
std::string catalogue_json();

}  // namespace looplab::lessons
