#include <gmock/gmock.h>

#include "watch/agents/python/source.h"

namespace looplab::watch::python {
namespace {

using testing::ElementsAre;

TEST(PythonSource, FindsCallsButNotInStringsOrComments) {
  EXPECT_THAT(calls_in(R"x(if not (db.run("a(", ''')''', x.y()).all()): # z())x"),
              ElementsAre("x.y", "db.run", "all"));
}

TEST(PythonSource, TakesTheCallThatAFrameIsIn) {
  const SourceText text{"é = json.loads(\r\n    file.read())\r\n"};
  EXPECT_THAT(calls_at({.line = 1, .column = 6, .end_line = 2, .end_column = 17}, text),
              ElementsAre("json.loads"));
  EXPECT_THAT(calls_at({.line = 2, .column = 5, .end_line = 2, .end_column = 16}, text),
              ElementsAre("file.read"));
  EXPECT_THAT(calls_at({.line = 1, .end_line = 1}, text), ElementsAre("json.loads"));  // as on 3.10
  EXPECT_THAT(calls_at({.line = 90, .column = 5, .end_line = 91, .end_column = 9}, text),
              ElementsAre());
}

TEST(PythonSource, KnowsWhoseAFileIs) {
  for (const auto& [path, origin, library] :
       {std::tuple{"/app/.venv/lib/python3.12/site-packages/requests/api.py", Origin::package,
                   "requests"},
        {"/usr/lib/python3/dist-packages/six.py", Origin::package, "six"},
        {"/usr/lib/python3.11/json/decoder.py", Origin::runtime, "json"},
        {"<frozen importlib._bootstrap>", Origin::runtime, "importlib"},
        {"/app/main.py", Origin::user, ""}}) {
    EXPECT_EQ(source_file(path).origin, origin) << path;
    EXPECT_EQ(source_file(path).library, library);
  }
}

}  // namespace
}  // namespace looplab::watch::python
