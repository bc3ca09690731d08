// What bash and curl can be asked about is in curl_oracle.test.js.

#include "loadtests/load/curl_command.h"

#include <gmock/gmock.h>

#include "loadtests/load/shell_words.h"

namespace looplab::loadtests {
namespace {

using testing::HasSubstr;

std::vector<std::string> words_of(std::string_view script) {
  std::vector<std::string> words;
  for (const ShellCommand& command : split_shell_commands(script)) {
    for (const Word& word : command.words) words.push_back(word.text);
    words.emplace_back(";");
  }
  return words;
}

TEST(ShellWords, ReadsWhatBrowsersWriteForCmd) {
  EXPECT_THAT(words_of("curl ^\"http://a/?b=1^&c=^%^20^\" ^\n  --data-raw "
                       "^\"^{^\\^\"a^\\^\":^\n\n1^}^\" &\ncurl b"),
              testing::ElementsAre("curl", "http://a/?b=1&c=%20", "--data-raw", "{\"a\":\n1}", ";",
                                   "curl", "b", ";"));
}

TEST(ShellWords, ReadsWhatSwaggerUiWritesForCmd) {
  EXPECT_THAT(words_of("curl -X \"POST\" ^\n  \"http://a/\" ^\n  -d \"{^\n \"\"a\"\": "
                       "\"\"$b^^\\\\\"\"\"\"^\n}\""),
              testing::ElementsAre("curl", "-X", "POST", "http://a/", "-d",
                                   "{\n \"a\": \"$b^\\\"\"\n}", ";"));
}

TEST(CurlCommand, CommentsBelongToTheCommandBelowThemEvenIfThatIsAComment) {
  const auto commands = read_curl_commands(
      "# @name One\n# @expect-status 200, 302\n# @expect-body a b\ncurl a\n# @name Two\n# curl -X "
      "DELETE b\ncurl c",
      {}, ".");
  ASSERT_EQ(commands.size(), 2U);
  EXPECT_EQ(commands[0].name, "One");
  EXPECT_THAT(commands[0].expected.statuses, testing::ElementsAre(200, 302));
  EXPECT_EQ(commands[0].expected.body_text, "a b");
  EXPECT_EQ(commands[1].name, "");
}

TEST(ShellWords, ReadsWhatComesWithAPasteFromDocs) {
  EXPECT_THAT(
      words_of("```sh\n$ curl a?b=1&c=2 \\  \n\u00a0\u00a0-d $'\\ud83d\\ude00' | jq \"$x\"\n```\n"),
      testing::ElementsAre("curl", "a?b=1&c=2", "-d", "😀", ";"));
}

TEST(CurlCommand, ARefusalNamesTheLineAndTheCauseAndNoValue) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"-F secret", "name=@file"},
           {"--data-raw $'--b\\r\\nContent-Disposition: form-data; name=\"secret\"; "
            "filename=\"a\"\\r\\n\\r\\n\\r\\n--b--'",
            "left the uploaded file's bytes out"},
           {"--proxy=secret", "curl's --proxy is not supported"},
           {"-sx secret", "curl's -x is not supported"},
           {"--http2", "--http2 is not supported"},
           {"-H \"Authorization: $secret\"", "no shell runs this file"},
           {"-d $(secret)", "no shell runs this file"},
           {"-d \"`secret` \"", "no shell runs this file"},
           {"-H secret", "Name: value"},
           {"-u secret", "USER:PASSWORD"},
           {"-b secret", "cookie file"},
           {"-d 'secret", "never closed"},
           {"-d \u201csecret\u201d", "typographic"},
           {"-d @missing.json", "cannot read missing.json"},
           {"-H", "needs a value"},
       }) {
    try {
      read_curl_commands("# a comment\ncurl a \\\n" + line, {}, ".");
      ADD_FAILURE() << line;
    } catch (const LineError& error) {
      EXPECT_THAT(error.what(), testing::AllOf(HasSubstr("line 3: "), HasSubstr(cause),
                                               testing::Not(HasSubstr("secret"))));
    }
  }
}

}  // namespace
}  // namespace looplab::loadtests
