#include "loadtests/client/reply_reader.h"

#include <gtest/gtest.h>

namespace looplab::loadtests {
namespace {

// "STATUS body keep|close|eof; " for each reply, then "..." if one is unfinished.
std::string read_in_pieces(std::string_view bytes, std::size_t piece_size, const Message& message) {
  std::string seen;
  Reply reply;
  std::optional<ReplyReader> reader;
  const auto note = [&](const char* ending) {
    seen += std::to_string(reader->status()) + ' ' + reply.excerpt + ' ' + ending + "; ";
    reader.reset();
    reply = {};
  };
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) {
      for (std::string_view piece = bytes.substr(at, piece_size); !piece.empty();) {
        if (!reader) reader.emplace(message, reply);
        if (reader->read(piece)) note(reader->keeps_alive() ? "keep" : "close");
      }
    }
  } catch (const MalformedReply&) {
    return seen + "malformed";
  }
  if (reader && reader->finish()) note("eof");
  return reader ? seen + "..." : seen;
}

void expect_read(const std::string& bytes, std::string_view expected, bool is_head = false) {
  for (const std::size_t piece_size : {bytes.size(), std::size_t{1}, std::size_t{7}}) {
    EXPECT_EQ(read_in_pieces(bytes, piece_size, {.is_head = is_head, .wants_excerpt = true}),
              expected)
        << "in pieces of " << piece_size << ": " << bytes.substr(0, 200);
  }
}

const std::string kOk = "HTTP/1.1 200 OK\r\n";
const std::string kNext = kOk + "Content-Length: 1\r\n\r\nz";

TEST(ReplyReader, ReadsEachWayOfEndingABody) {
  expect_read(kOk + "Content-Length: 2\r\n\r\na\n" + kNext, "200 a\n keep; 200 z keep; ");
  expect_read(
      kOk + "Transfer-Encoding: chunked\r\n\r\n2;x\r\n\r\n\r\n1\r\nb\r\n0\r\nA: b\r\n\r\n" + kNext,
      "200 \r\nb keep; 200 z keep; ");
  expect_read(kOk + "\r\nto the end", "200 to the end eof; ");
  expect_read("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", "200  close; ");
  expect_read(kOk + "connection: Close\r\nContent-Length: 0\r\n\r\n", "200  close; ");
  expect_read(kOk + "Content-Length: 3\r\n\r\nab", "...");
}

TEST(ReplyReader, EndsAtTheHeadWhereThereCanBeNoBody) {
  expect_read("HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\n" + kNext,
              "204  keep; 200 z keep; ");
  expect_read("HTTP/1.1 304 x\r\nTransfer-Encoding: chunked\r\n\r\n", "304  keep; ");
  expect_read("HTTP/1.1 204\r\n\r\n", "204  keep; ");
  expect_read(kOk + "Content-Length: 99\r\n\r\n", "200  keep; ", true);
  expect_read("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early\r\nLink: a\r\n\r\n" + kNext,
              "200 z keep; ");
}

TEST(ReplyReader, ReadsWhatCurlReads) {
  expect_read("HTTP/1.1 200 OK\nContent-Length: 1\n\na", "200 a keep; ");
  expect_read("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n1 \na\n0\n\n", "200 a keep; ");
  expect_read(kOk +
                  "A b: \x01\r\n folded\r\nContent-Length:\t1\t\r\nContent-Length: 1\r\n\r\na\r\n" +
                  kNext,
              "200 a keep; 200 z keep; ");
  expect_read(kOk + "Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
              "200 a keep; ");
}

TEST(ReplyReader, RefusesWhatIsNotAReplyWithoutWaitingForMore) {
  expect_read("SSH-2.0", "malformed");
  expect_read("HTTP/1.1 fine\r\n", "malformed");
  expect_read(kOk + "Content-Length: many\r\n\r\n", "malformed");
  expect_read(kOk + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "malformed");
  expect_read(kOk + "Transfer-Encoding: chunked\r\n\r\nxyz\r\n", "malformed");
  expect_read(kOk + "A: " + std::string(400'000, 'b'), "malformed");
}

TEST(BodyReader, FindsATextThatIsCutAnywhere) {
  const Message message{.text_to_find = "aab"};
  for (const std::string_view body : {"xaaabx", "xaaxbx"}) {
    for (std::size_t cut = 0; cut <= body.size(); ++cut) {
      Reply reply;
      BodyReader reader{message, reply};
      reader.add(body.substr(0, cut));
      reader.add(body.substr(cut));
      EXPECT_EQ(reply.has_text, body == "xaaabx") << cut;
    }
  }
}

}  // namespace
}  // namespace looplab::loadtests
