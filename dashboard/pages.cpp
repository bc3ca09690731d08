#include "dashboard/pages.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/json.h"
#include "common/text.h"
#include "embedded/dashboard_files.h"
#include "lessons/lesson_json.h"

namespace looplab::dashboard {
namespace {

std::string_view content_of(std::string_view name) { return file_named(name).value_or(""); }

}  // namespace

std::optional<std::string_view> file_named(std::string_view name) {
  const auto files = embedded::dashboard_files();
  const auto file = std::ranges::find(files, name, &embedded::File::name);
  return file == files.end() ? std::nullopt : std::optional{file->content};
}

std::string live_page(std::string_view mode_choices, std::size_t jobs) {
  return fmt::format(fmt::runtime(content_of("index.html")), fmt::arg("modes", mode_choices),
                     fmt::arg("jobs", jobs), fmt::arg("card", content_of("lesson_card.html")));
}

std::string handout(const lessons::Lesson& lesson, const lessons::Playback& playback) {
  const std::string data =
      fmt::format(R"({{"name": {}, "lesson": {}, "verdicts": {}}})", json_string(lesson.name),
                  to_json(lesson, playback), verdicts_json(playback));
  return fmt::format(
      fmt::runtime(content_of("handout.html")), fmt::arg("card", content_of("lesson_card.html")),
      fmt::arg("css", fmt::format("{}{}", content_of("page.css"), content_of("lesson_card.css"))),
      fmt::arg("script",
               embedded::bundle({content_of("page.js"), content_of("guess_box.js"),
                                 content_of("lesson_card.js"), content_of("handout.js")})),
      fmt::arg("data", json_for_script(data)));
}

}  // namespace looplab::dashboard
