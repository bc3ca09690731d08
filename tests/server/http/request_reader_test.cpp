#include "server/http/request_reader.h"

#include <gtest/gtest.h>

#include "tests/support/read_requests.h"

namespace looplab::http {
namespace {

// `expected` is the requests read, then the status of any refusal.
void expect_read(const std::string& bytes, std::string_view expected, const Limits& limits = {}) {
  for (const std::size_t piece_size : {bytes.size(), std::size_t{1}}) {
    const auto [requests, refusal] = read_in_pieces(bytes, piece_size, limits);
    EXPECT_EQ(requests + (refusal == 0 ? "" : std::to_string(refusal)), expected)
        << "in pieces of " << piece_size << ": " << bytes;
  }
}

std::string post(const std::string& rest) { return "POST / HTTP/1.1\r\nHost: a\r\n" + rest; }
std::string chunked(const std::string& body) {
  return post("Transfer-Encoding: chunked\r\n\r\n" + body);
}

TEST(RequestReader, ReadsOrdinaryRequests) {
  expect_read("GET /a?b=c HTTP/1.1\r\nHost: a\r\n\r\n", "GET /a?b=c ;");
  expect_read("GET / HTTP/1.0\r\n\r\n", "GET / ;");
  expect_read("\r\nGET / HTTP/1.1\r\nhOsT:\t[::1]:80 \r\nEmpty:\r\n\r\n", "GET / ;");
  expect_read("GET / HTTP/1.1\r\nEmpty:\r\nHost:\r\nX-Host: b\r\nA: host:\r\n\r\n", "GET / ;");
  expect_read("GET http://a:80/b?c HTTP/1.1\r\nHost: a\r\n\r\n", "GET /b?c ;");
  expect_read("GET http://a HTTP/1.1\r\nHost: a\r\n\r\n", "GET / ;");
  expect_read(post("Content-Length: 0\r\n\r\n"), "POST / ;");
  expect_read(post("Content-Length: 4\r\n\r\n\n \r:"), "POST / \n \r:;");
}

TEST(RequestReader, ReadsChunksWithExtensionsAndTrailers) {
  expect_read(chunked("2;x=y\r\n \n\r\n1\r\nc\r\n0\r\nSum: 1\r\nHost: b\r\n\r\n"), "POST /  \nc;");
  expect_read(post("Transfer-Encoding:  Chunked \r\n\r\n0\r\n\r\n"), "POST / ;");
}

TEST(RequestReader, KeepsPipelinedRequestsApart) {
  expect_read(post("Content-Length: 1\r\n\r\na") + chunked("1\r\nb\r\n0\r\n\r\n") + post("\r\n"),
              "POST / a;POST / b;POST / ;");
  expect_read(post("\r\n") + "nonsense\r\n\r\n", "POST / ;400");
}

TEST(RequestReader, TreatsAnUpgradeOfferAsAnOrdinaryRequest) {
  const std::string offer = "Connection: Upgrade\r\nUpgrade: h2c\r\n";
  expect_read(post(offer + "Content-Length: 1\r\n\r\na") + post(offer + "\r\n") + post("\r\n"),
              "POST / a;POST / ;POST / ;");
}

TEST(RequestReader, RefusesBadLines) {
  expect_read("GET / HTTP/1.1\nHost: a\n\n", "400");
  for (const char* header : {"A: b\n", "A: b\rC: d\r\n", "A: b\r\n c\r\n", "A: b\r\n\tc\r\n",
                             ": b\r\n", "A : b\r\n", "A b\r\n", "A: \x01\r\n"}) {
    expect_read(post(header + std::string{"\r\n"}), "400");
  }
  for (const char* body : {"1\na\r\n0\r\n\r\n", "1\r\na\n0\r\n\r\n", "1;x\ny\r\na\r\n0\r\n\r\n",
                           "1\r\nab\r\n0\r\n\r\n", "g\r\n", "0\r\nA: b\r\n c\r\n\r\n"}) {
    expect_read(chunked(body), "400");
  }
}

TEST(RequestReader, RefusesOtherProtocols) {
  expect_read("GET /\r\n\r\n", "400");
  expect_read("GET / RTSP/1.0\r\nHost: a\r\n\r\n", "400");
  expect_read("GET / HTTP/0.9\r\nHost: a\r\n\r\n", "505");
  expect_read("GET / HTTP/2.0\r\nHost: a\r\n\r\n", "505");
}

TEST(RequestReader, TellsWhatIsNotImplementedFromWhatIsNotHttp) {
  for (const std::string method : {"BREW", "get", "GETS", "GE", "DESCRIBE"}) {
    expect_read(method + " / HTTP/1.1\r\nHost: a\r\n\r\n", "501");
  }
  expect_read("BREW coffee, please\r\n", "400");
  expect_read("\x16\x03\x01", "400");  // a TLS handshake, refused without waiting for a line end
  for (const std::string coding : {"gzip", "gzip, chunked", "identity"}) {
    expect_read(post("Transfer-Encoding: " + coding + "\r\n\r\n0\r\n\r\n"), "501");
  }
}

TEST(RequestReader, TakesTabsAroundAnyValueAndKeepsThoseWithin) {
  expect_read(post("Content-Length:\t1\t \t\r\n\r\n\t"), "POST / \t;");
  expect_read(post("Transfer-Encoding:\tchunked\t\r\n\r\n1\r\n\t\r\n0\r\n\r\n"), "POST / \t;");
  expect_read(post("Connection: close\t\r\n\r\n") + post("\r\n"), "POST / ;");
  expect_read(post("A\t: b\r\n\r\n"), "400");

  const Limits limits;
  BodyStore bodies{0};
  RequestReader reader{limits, bodies};
  std::string_view input = "GET / HTTP/1.0\r\nA: b\t\tc\t\r\n\r\n";
  ASSERT_EQ(reader.read(input), RequestReader::Event::complete);
  EXPECT_EQ(reader.request().headers.get("a"), "b\t\tc");
}

TEST(RequestReader, RefusesAMissingDoubledOrMalformedHost) {
  expect_read("GET / HTTP/1.1\r\n\r\n", "400");
  expect_read(post("Host: b\r\n\r\n"), "400");
  expect_read("GET / HTTP/1.1\r\nHost: a b\r\n\r\n", "400");
}

TEST(RequestReader, RefusesAmbiguousFraming) {
  for (const char* headers : {
           "Content-Length: 5\r\nContent-Length: 6",
           "Content-Length: +5",
           "Content-Length: 5, 5",
           "Content-Length:",
           "Content-Length: 99999999999999999999",
           "Content-Length: 5\r\nTransfer-Encoding: chunked",
           "Transfer-Encoding: chunked\r\nContent-Length: 5",
           "Transfer-Encoding:\r\nContent-Length: 5",
           "Content-Length: 5\t5",
           "Transfer-Encoding: chunked, gzip",
           "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
       }) {
    expect_read(post(headers + std::string{"\r\n\r\n0\r\n\r\n"}), "400");
  }
  expect_read("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "400");
  expect_read(chunked("0\r\nContent-Length: 5\r\n\r\n"), "400");
  expect_read(chunked("0\r\nTransfer-Encoding: chunked\r\n\r\n"), "400");
}

TEST(RequestReader, AllowsEachLimitExactlyAndNoMore) {
  const std::string head = post("A: " + std::string(100, 'b') + "\r\n\r\n");
  expect_read(head + head, "POST / ;POST / ;", {.max_head = {head.size()}});
  expect_read("GET /" + std::string(200, 'a') + " HTTP/1.1\r\n", "414", {.max_head = {100}});
  expect_read(head, "431", {.max_head = {head.size() - 1}});
  expect_read(chunked("1\r\na\r\n0\r\nA: " + std::string(200, 'b')), "431", {.max_head = {100}});

  expect_read(post("Content-Length: 3\r\n\r\nabc"), "POST / abc;", {.max_body = {3}});
  expect_read(post("Content-Length: 4\r\n\r\n"), "413", {.max_body = {3}});
  expect_read(chunked("2\r\nab\r\n2\r\ncd\r\n"), "413", {.max_body = {3}});
  expect_read(post("Content-Length: 4\r\n\r\nabcd"), "413", {.max_bodies = {3}});
}

TEST(Body, FillsWholeBlocksHoweverItArrivesAndGivesItsBytesBack) {
  BodyStore store{SIZE_MAX};
  Body body{store};
  const std::string piece(100'003, 'x');
  for (int i = 0; i < 30; ++i) body.append(piece);

  EXPECT_EQ(store.bytes_held(), 30 * piece.size());
  for (const std::string& block : body.blocks().first(body.blocks().size() - 1)) {
    EXPECT_EQ(block.size(), BodyStore::kBlockSize);
  }
  body.clear();
  EXPECT_EQ(store.bytes_held(), 0U);
}

}  // namespace
}  // namespace looplab::http
