#pragma once

#include "lessons/lesson.h"

// A lesson as a terminal shows it.

namespace looplab::cli {

// The title and the JavaScript, which give nothing away.
std::string question_text(const lessons::Lesson& lesson);

// Each printed line with its place and the number of its rule, and then those rules.
std::string events_text(const lessons::Events& events);

// The events, the tally of several runs, and the lesson's own explanation.
std::string answer_text(const lessons::Lesson& lesson, const lessons::Playback& playback);

}  // namespace looplab::cli
