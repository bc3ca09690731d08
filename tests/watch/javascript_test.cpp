#include "watch/agents/node/javascript.h"

#include <gtest/gtest.h>

#include <random>

namespace looplab::watch::node {
namespace {

std::size_t calls_of_hash_in(std::string_view function) {
  return find_calls(own_code_of(function, false), {"hash"}).size();
}

TEST(OwnCode, EndsWithTheFunction) {
  EXPECT_EQ(calls_of_hash_in("(a) { return alias(a); }\nfunction next() { hash(); }"), 0);
  EXPECT_EQ(calls_of_hash_in("({a = {}}: {a: T}): void { if (a) { hash(); } }\nhash();"), 1);
  EXPECT_EQ(calls_of_hash_in("a => hash(a), b = () => hash(b);"), 1);
  EXPECT_EQ(calls_of_hash_in("(a) =>\n  list\n    .map(hash)\nconst next = hash()"), 1);
}

TEST(OwnCode, LeavesOutInnerFunctionsCommentsAndStrings) {
  EXPECT_EQ(calls_of_hash_in("() { a(() => hash()); b(function c() { hash(); }); }"), 0);
  EXPECT_EQ(
      calls_of_hash_in("() { // hash()\n /* } hash() */ log('hash() }', /hash[/}]/); rehash(); }"),
      0);
  EXPECT_EQ(calls_of_hash_in("() { for (const a of b) { log(`hash() ${hash(a / 2)}`, c / 2); } }"),
            1);
}

TEST(OwnCode, KeepsEveryOffsetOfAnyText) {
  constexpr std::string_view kLetters = "(){}[]'\"`/*\\$=>\n a,;";
  std::mt19937 random{19};
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(random() % 40, ' ');
    for (char& letter : text) letter = kLetters[random() % kLetters.size()];
    EXPECT_EQ(own_code_of(text, true).size(), text.size()) << text;
    EXPECT_LE(own_code_of(text, false).size(), text.size()) << text;
  }
  EXPECT_EQ(own_code_of(std::string(100'000, '('), true).size(), 100'000);
}

TEST(Pattern, IsToBeRewrittenOnlyIfItRepeatsARepeat) {
  for (const char* pattern : {"^(a+)+$", "(x*a)*b", "^((\\w*) ?){2,}$"})
    EXPECT_TRUE(has_nested_repeat(pattern)) << pattern;
  for (const char* pattern : {"[a-z][0-9][xyz]", "(ab)+c*", "\\(a+\\)+", "([+*])+", "(a+)?",
                              "(?:foo|bar)+z", "(\\d{3})+"})
    EXPECT_FALSE(has_nested_repeat(pattern)) << pattern;
}

}  // namespace
}  // namespace looplab::watch::node
