#include "loadtests/load/secrets.h"

#include <gtest/gtest.h>

namespace looplab::loadtests {
namespace {

std::string shown(std::string_view text, const std::string& body, const std::string& url = "host/",
                  const std::string& header = "Accept: */*") {
  Request request{Target::parse(url), "POST", Body{body}};
  request.target.headers.add(Headers::parse(header));
  return without_secrets(text, {&request, 1});
}

TEST(Secrets, AFormsShortPartsAreHiddenWhole) {
  EXPECT_EQ(shown("no a!b@c#12",
                  "--b\r\nContent-Disposition: form-data; name=\"p\"\r\n\r\na!b@c#12\r\n--b--"),
            "no ***");
}

TEST(Secrets, AreHiddenWholeWhateverTheyHoldAndHoweverShort) {
  const std::string body = R"({"password":"Tr0u-b4d!or#3","pin":"4821","card":{"cvv":[77]}})";
  EXPECT_EQ(shown("cannot store " + body, body),
            R"(cannot store {"password":"***","pin":"***","card":{"cvv":[***]}})");
  EXPECT_EQ(shown("{ pin: '4821' } at line 48210", body), "{ pin: '***' } at line 48210");
}

TEST(Secrets, AreHiddenAsSentAndAsDecoded) {
  EXPECT_EQ(shown("p%40ss+w%21 or p@ss w!", "user=me&password=p%40ss+w%21"), "*** or ***");
  EXPECT_EQ(shown(R"(a\"b! or a"b!)", R"({"key":"a\"b!"})"), "*** or ***");
  EXPECT_EQ(shown("GET /?pin=12&n=a.b", "", "host/?pin=12&n=a.b"), "GET /?pin=***&n=***");
  EXPECT_EQ(shown("me:p-1, p-1", "", "me:p-1@host/"), "***, ***");
  EXPECT_EQ(shown("session s:1.x", "", "host/", "Cookie: a=b; session=s:1.x"), "session ***");
  EXPECT_EQ(shown("key Tr0u=x9", "", "host/", "X-Api-Key: Tr0u=x9"), "key ***");
}

TEST(Secrets, AreHiddenThoughTheServerEscapedOrCutThem) {
  EXPECT_EQ(shown("open&amp;sesame", R"({"key":"open&sesame"})"), "***&amp;***");
  EXPECT_EQ(shown("bad key: sesa", R"({"key":"sesame"})"), "bad key: ***");
  EXPECT_EQ(shown(R"(p\u00e4\/d or pä/d)", R"({"key":"p\u00e4\/d"})"), "*** or ***");
  EXPECT_EQ(shown(R"({ key: `a"b\\c'd` })", R"({"key":"a\"b\\c'd"})"), "{ key: `***` }");
  EXPECT_EQ(shown(R"(..."key":CorrectHor"...)", R"({"key":CorrectHorse})"), R"(..."key":***"...)");
  EXPECT_EQ(shown("pin 4821", "<pin>4821</pin>"), "*** ***");
  EXPECT_EQ(shown("pin 4821", R"({"id":{{n}},"pin":4821})"), "pin ***");
}

}  // namespace
}  // namespace looplab::loadtests
