#include "watch/source_map.h"

#include <gtest/gtest.h>

#include "common/files.h"
#include "watch/agents/node/files.h"

namespace looplab::watch {
namespace {

std::string place_of(const SourceMap& map, Position generated) {
  const SourceMap::Segment* segment = map.find(generated);
  if (!segment || segment->source < 0) return "none";
  return map.sources[segment->source].name + ':' + std::to_string(segment->original.line) +
         (segment->name < 0 ? "" : ' ' + map.names[segment->name]);
}

TEST(SourceMap, GivesTheLastSegmentOnTheLineWithItsName) {
  const SourceMap map{R"()]}' junk
    {"sources":["a.ts","b.ts"],"names":["x","y"],"mappings":"EAAA,ICgBAC,I;;ADfA"})"};
  EXPECT_EQ(place_of(map, {1, 1}), "none");
  EXPECT_EQ(place_of(map, {1, 6}), "a.ts:1");
  EXPECT_EQ(place_of(map, {1, 7}), "b.ts:17 y");
  EXPECT_EQ(place_of(map, {1, 11}), "none") << "code that a tool added";
  EXPECT_EQ(place_of(map, {2, 1}), "none");
  EXPECT_EQ(place_of(map, {3, 9}), "a.ts:2");
}

TEST(SourceMap, AnIndexMapMovesEachSection) {
  const SourceMap map{R"({"sections":[
    {"offset":{"line":0,"column":0},"map":{"sources":["a.ts"],"names":["x"],"mappings":"AAAAA"}},
    {"offset":{"line":0,"column":20},"map":{"sources":["b.ts"],"names":["y"],"mappings":"AAAAA;AACA"}}]})"};
  EXPECT_EQ(place_of(map, {1, 20}), "a.ts:1 x");
  EXPECT_EQ(place_of(map, {1, 21}), "b.ts:1 y");
  EXPECT_EQ(place_of(map, {2, 1}), "b.ts:2");
}

TEST(SourceMap, ADamagedOneIsRefused) {
  for (const char* json :
       {"[]", R"({"sources":["a"]})", R"({"sources":["a"],"mappings":"ACAA"})",
        R"({"sources":["a"],"mappings":"AA"})", R"({"sources":["a"],"mappings":"gggggggggA"})"})
    EXPECT_ANY_THROW(SourceMap{json}) << json;
}

TEST(SourceText, CountsColumnsAndLinesAsJavaScriptDoes) {
  const SourceText text{
      "\xEF\xBB\xBF"
      "a\r\n'é😀';b\u2028c"};
  EXPECT_EQ(text.all().substr(text.offset_of({2, 7}), 1), "b");
  EXPECT_EQ(text.line(3), "c");
  EXPECT_EQ(text.line(4), "");
}

TEST(Sources, AreFoundHoweverToolsNameThem) {
  const ScratchDirectory project;
  const std::filesystem::path file = project.path() / "src/[id].ts";
  check_can_write(file);
  write_file_atomically(file, "");
  const auto find = [&](const std::string& root, const std::string& name) {
    return node::find_source({root, name}, project.path() / "out/server/app");
  };
  for (const auto& [root, name] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "../../../src/[id].ts"},
           {"", "../../../src/%5Bid%5D.ts"},
           {"../../../src", "[id].ts"},
           {"/", "../../../src/[id].ts"},
           {"/", "src/[id].ts"},
           {"", "file://" + project.path().string() + "/src/%5Bid%5D.ts"},
           {"", "webpack://@scope/shop/./src/[id].ts?1f2e"},
           {"", "webpack:///src/[id].ts"},
           {"", "webpack-internal:///(rsc)/./src/[id].ts"},
           {"", "turbopack:///[project]/src/[id].ts"}}) {
    EXPECT_EQ(find(root, name)->path, file) << root << ' ' << name;
  }
  const auto gone = find("", "webpack://shop/./src/gone.ts");
  EXPECT_TRUE(gone->is_missing && gone->path == "src/gone.ts" && gone->origin == Origin::user);
  EXPECT_EQ(find("", "webpack://shop/./node_modules/@a/b/c.js")->library, "@a/b");
  EXPECT_EQ(find("", "webpack:///../../src/shared/lib.ts")->origin, Origin::package);
  EXPECT_EQ(find("", "webpack:///external commonjs \"crypto\"")->origin, Origin::runtime);
}

}  // namespace
}  // namespace looplab::watch
