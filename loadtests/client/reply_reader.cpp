#include "loadtests/client/reply_reader.h"

#include <utility>

#include "common/text.h"
#include "server/loop/handle.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kLongestHead = 300 * 1024;  // as in curl
constexpr int kHasNoBody = 1;

void check_starts_like_http(std::string_view line) {
  const std::string_view start = trimmed(line).substr(0, 5);
  if (!std::string_view{"HTTP/"}.starts_with(start)) throw MalformedReply{"it is not HTTP"};
}

}  // namespace

ReplyReader::ReplyReader(const Message& message, Reply& reply) : message_{message}, reply_{reply} {
  static const llhttp_settings_t callbacks = [] {
    llhttp_settings_t settings{};
    settings.on_headers_complete = [](llhttp_t* parser) {
      const int status = parser->status_code;
      const bool is_head = owner_of<ReplyReader>(parser)->message_.is_head;
      return is_head || status < 200 || status == 204 || status == 304 ? kHasNoBody : 0;
    };
    settings.on_message_complete = [](llhttp_t* parser) -> int {
      owner_of<ReplyReader>(parser)->part_ = Part::complete;
      owner_of<ReplyReader>(parser)->keeps_alive_ = llhttp_should_keep_alive(parser) != 0;
      return HPE_PAUSED;
    };
    return settings;
  }();
  llhttp_init(&parser_, HTTP_RESPONSE, &callbacks);
  parser_.data = this;
}

bool ReplyReader::read(std::string_view& input) {
  while (!input.empty() && part_ != Part::complete) {
    // llhttp counts down what is left of a body or a chunk.
    const std::uint64_t data_left = part_ != Part::body                  ? 0
                                    : llhttp_message_needs_eof(&parser_) ? UINT64_MAX
                                                                         : parser_.content_length;
    if (data_left == 0) {
      read_line(input);
      continue;
    }
    const std::string_view data = input.substr(0, data_left);
    input.remove_prefix(data.size());
    body_->add(data);
    parse({data});
    reply_.body_size += data.size();
    if (reply_.body_size >= message_.body_limit) part_ = Part::complete;
  }
  return part_ == Part::complete;
}

bool ReplyReader::finish() { return part_ == Part::body && llhttp_message_needs_eof(&parser_); }

void ReplyReader::read_line(std::string_view& input) {
  const std::size_t end = input.find('\n');
  const std::string_view piece = input.substr(0, end);
  input.remove_prefix(std::min(piece.size() + 1, input.size()));
  if (part_ != Part::body) head_size_ += piece.size() + 1;
  if (std::max(head_size_, partial_line_.size()) > kLongestHead) {
    throw MalformedReply{"its head, or a line of it, is over 300 KiB"};
  }
  if (end != std::string_view::npos && partial_line_.empty()) return take_line(piece);
  partial_line_ += piece;
  if (part_ == Part::status_line) check_starts_like_http(partial_line_);
  if (end != std::string_view::npos) take_line(std::exchange(partial_line_, {}));
}

void ReplyReader::take_line(std::string_view line) {
  const std::string_view text = trimmed(line);
  if (part_ == Part::status_line) {
    if (text.empty()) return;  // some servers end a body with a line end that they did not count
    check_starts_like_http(text);
    part_ = Part::headers;
    parse({text.substr(0, sizeof "HTTP/1.1 200" - 1), " OK\r\n"});
  } else if (part_ == Part::body) {  // a chunk's size or its end, or a trailer
    parse({text.substr(0, text.find(';')), "\r\n"});
  } else if (text.empty()) {
    end_head();
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    take_header(line.substr(0, colon), trimmed(line.substr(colon + 1)));
  }
}

void ReplyReader::take_header(std::string_view name, std::string_view value) {
  const auto is = [name](std::string_view known) { return equals_ignoring_case(name, known); };
  if (is("content-length")) {
    if (!content_length_.empty() && content_length_ != value) {
      throw MalformedReply{"it has two different Content-Length headers"};
    }
    content_length_ = value;
  } else if (is("transfer-encoding")) {
    if (!equals_ignoring_case(value, "identity")) transfer_encoding_ = value;
  } else if (is("connection")) {
    parse({"Connection: ", value, "\r\n"});
  } else if (is("content-encoding")) {
    if (!equals_ignoring_case(value, "identity")) reply_.content_encoding = lower_case(value);
  } else if (is("content-type")) {
    reply_.is_event_stream = value.starts_with("text/event-stream");
  } else if (is("location")) {
    reply_.location = value;
  } else if (is("allow")) {
    reply_.allow = value;
  } else if (is("age") || is("x-cache") || is("x-cache-status") || is("cf-cache-status")) {
    if (is("age") ? value != "0" : lower_case(value).starts_with("hit"))
      reply_.is_from_cache = true;
  }
}

void ReplyReader::end_head() {
  if (!transfer_encoding_.empty()) {
    parse({"Transfer-Encoding: ", transfer_encoding_, "\r\n"});
  } else if (!content_length_.empty()) {
    parse({"Content-Length: ", content_length_, "\r\n"});
  }
  part_ = Part::body;
  body_.emplace(message_, reply_);
  parse({"\r\n"});
  if (status() == 101) keeps_alive_ = false;  // what follows is no longer HTTP
  if (status() >= 200 || status() == 101) return;

  // Any other 1xx is only a prelude.
  llhttp_reset(&parser_);
  part_ = Part::status_line;
  content_length_.clear();
  transfer_encoding_.clear();
  keeps_alive_ = false;
}

void ReplyReader::parse(std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    const llhttp_errno_t status = llhttp_execute(&parser_, piece.data(), piece.size());
    if (status != HPE_OK && status != HPE_PAUSED) {
      throw MalformedReply{llhttp_get_error_reason(&parser_)};
    }
  }
}

}  // namespace looplab::loadtests
