#include "server/http/request_reader.h"

#include <fmt/format.h>

#include <utility>

#include "server/http/error.h"
#include "server/loop/handle.h"

namespace looplab::http {
namespace {

// Buffers up to this size are kept for the next request.
constexpr std::size_t kKeptCapacity = 256;

// llhttp refuses a tab after a Content-Length or "chunked", where HTTP allows one. So each tab in
// the headers is parsed as this space, which a value's callback knows by its address.
constexpr std::string_view kInPlaceOfTab = " ";
constexpr std::size_t kHeadPieceSize = 1024;  // how far ahead to look for a tab

// llhttp knows RTSP's methods too, and refuses them only at the protocol's name.
bool is_unknown_method(llhttp_errno_t status, int method) {
  return status == HPE_INVALID_METHOD ||
         (status == HPE_INVALID_CONSTANT && method >= HTTP_DESCRIBE && method <= HTTP_FLUSH);
}

// A proxy may send "http://host/path" where a client sends "/path".
void strip_origin(std::string& target) {
  const std::size_t scheme_end = target.starts_with('/') ? std::string::npos : target.find("://");
  if (scheme_end == std::string::npos) return;
  target.erase(0, target.find_first_of("/?", scheme_end + 3));
  if (!target.starts_with('/')) target.insert(0, 1, '/');
}

}  // namespace

// These only collect. Whatever can refuse a request runs after llhttp has returned.
struct RequestReader::Callbacks : llhttp_settings_t {
  static RequestReader& reader(llhttp_t* parser) { return *owner_of<RequestReader>(parser); }

  static Headers& fields(llhttp_t* parser) {
    RequestReader& self = reader(parser);
    if (!self.head_complete_) return self.request_.headers;
    if (!self.trailers_) self.trailers_ = std::make_unique<Headers>();
    return *self.trailers_;
  }

  static int head_ended(llhttp_t* parser) {
    RequestReader& self = reader(parser);
    self.head_complete_ = true;
    self.request_.method = llhttp_method_name(static_cast<llhttp_method_t>(parser->method));
    self.request_.is_http_1_0 = parser->http_minor == 0;
    self.request_.keep_alive = llhttp_should_keep_alive(parser) != 0;
    parser->upgrade = 0;  // `curl --http2` offers h2c; declining makes it an ordinary request
    const bool has_body = parser->content_length > 0 || (parser->flags & F_CHUNKED) != 0;
    return has_body ? HPE_PAUSED : HPE_OK;
  }

  static void add_url(llhttp_t* parser, std::string_view part) {
    reader(parser).request_.target += part;
  }

  static void add_name(llhttp_t* parser, std::string_view part) {
    fields(parser).add_to_name(part);
  }

  static void add_value(llhttp_t* parser, std::string_view part) {
    fields(parser).add_to_value(part.data() == kInPlaceOfTab.data() ? "\t" : part);
  }

  static void add_body(llhttp_t* parser, std::string_view part) {
    RequestReader& self = reader(parser);
    self.check_lines_up_to(part.begin());
    self.checked_ = part.end();
    self.lines_.body_came();
    self.body_size_ += part.size();
    self.request_.body.append(part);
  }

  // Collecting allocates, and an exception may not pass through llhttp, which is C.
  static int guarded(llhttp_t* parser, const auto& collect) noexcept {
    try {
      collect();
      return HPE_OK;
    } catch (...) {
      reader(parser).failure_ = std::current_exception();
      return HPE_USER;
    }
  }

  template <auto add>
  static int on_data(llhttp_t* parser, const char* at, std::size_t size) {
    return guarded(parser, [=] { add(parser, {at, size}); });
  }

  Callbacks() : llhttp_settings_t{} {
    on_url = on_data<add_url>;
    on_header_field = on_data<add_name>;
    on_header_field_complete = [](llhttp_t* parser) {
      return guarded(parser, [=] { fields(parser).end_name(); });
    };
    on_header_value = on_data<add_value>;
    on_header_value_complete = [](llhttp_t* parser) {
      return guarded(parser, [=] { fields(parser).end_value(); });
    };
    on_headers_complete = head_ended;
    on_body = on_data<add_body>;
    on_message_complete = [](llhttp_t* parser) -> int {
      reader(parser).message_complete_ = true;
      return HPE_PAUSED;  // what follows belongs to the next request
    };
  }
};

RequestReader::RequestReader(const Limits& limits, BodyStore& bodies)
    : limits_{limits}, bodies_{bodies}, request_{Body{bodies}}, max_body_{limits.max_body.value} {
  static const Callbacks callbacks;
  llhttp_init(&parser_, HTTP_REQUEST, &callbacks);
  parser_.data = this;
}

RequestReader::Event RequestReader::read(std::string_view& input) {
  Event event = Event::need_more;
  while (event == Event::need_more && !input.empty()) {
    std::string_view piece = input;
    if (!head_complete_) {
      piece = piece.substr(0, kHeadPieceSize);
      piece = piece.substr(0, piece.find('\t', 1));
      if (piece.starts_with('\t') && !lines_.in_request_line()) piece = kInPlaceOfTab;
    }
    const std::size_t offered = piece.size();
    event = parse(piece);
    input.remove_prefix(offered - piece.size());
  }
  return event;
}

RequestReader::Event RequestReader::parse(std::string_view& input) {
  const bool had_head = head_complete_;
  const std::size_t had_body = body_size_;

  checked_ = input.begin();
  const llhttp_errno_t status = llhttp_execute(&parser_, input.data(), input.size());
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (is_unknown_method(status, parser_.method)) return refuse_unknown_method(input);
  const char* stop = status == HPE_OK ? input.end() : llhttp_get_error_pos(&parser_);
  check_lines_up_to(stop);
  input = {stop, input.end()};

  lines_.check(limits_.max_head);
  if (head_complete_ && !had_head) finish_head();
  if (status != HPE_OK && status != HPE_PAUSED) {
    const char* fix = status == HPE_INVALID_URL ? "; percent-encode the URL" : "";
    throw Error{400, fmt::format("malformed HTTP: {}{}", llhttp_get_error_reason(&parser_), fix)};
  }
  if (body_size_ > had_body) check_body_size(body_size_);

  if (message_complete_) {
    if (trailers_) check_trailers(*trailers_);
    return Event::complete;
  }
  llhttp_resume(&parser_);
  return status == HPE_PAUSED ? Event::head : Event::need_more;
}

// llhttp stops at the first odd letter, and repeats its error from then on. Only the end of the
// line tells an unknown method from something that is not HTTP at all.
RequestReader::Event RequestReader::refuse_unknown_method(std::string_view& input) {
  for (; !input.empty() && lines_.in_request_line(); input.remove_prefix(1)) {
    lines_.add(input.substr(0, 1));
    lines_.check(limits_.max_head);
  }
  if (lines_.in_request_line()) return Event::need_more;
  throw Error{501, "this server does not know that method; send one such as GET, in capitals"};
}

// Nothing of one request may stay, since the next may be another client's.
void RequestReader::next() noexcept {
  llhttp_reset(&parser_);
  request_.target.clear();
  request_.headers.clear();
  request_.body.clear();
  request_.method = {};
  if (request_.target.capacity() > kKeptCapacity) request_.target.shrink_to_fit();
  if (request_.headers.capacity() > kKeptCapacity) std::exchange(request_.headers, {});
  trailers_.reset();
  lines_ = {};
  max_body_ = limits_.max_body.value;
  body_size_ = 0;
  is_streamed_ = head_complete_ = message_complete_ = false;
}

void RequestReader::limit_body(std::size_t max_bytes, bool is_streamed) {
  is_streamed_ = is_streamed;
  max_body_ = std::min(general_limit().value, max_bytes);
  check_body_size(parser_.content_length);
}

const Limit<std::size_t>& RequestReader::general_limit() const {
  return is_streamed_ ? limits_.max_stream : limits_.max_body;
}

std::string RequestReader::take_body() {
  const Body taken = std::move(request_.body);
  return taken.joined();
}

bool RequestReader::expects_small_body() const {
  return (parser_.flags & F_CHUNKED) == 0 && parser_.content_length <= 64 * kKiB;
}

void RequestReader::check_lines_up_to(const char* end) {
  if (end > checked_) lines_.add({checked_, end});
}

void RequestReader::check_body_size(std::uint64_t size) const {
  const auto& [max_bodies, max_bodies_name] = limits_.max_bodies;
  if (size > max_body_) {
    const bool is_general = max_body_ == general_limit().value;
    throw Error{413, fmt::format("the body is over the limit of {} bytes ({}); send a smaller one",
                                 max_body_, is_general ? general_limit().name : "for this route")};
  }
  if (is_streamed_) return;
  if (size > max_bodies) {
    throw Error{413, fmt::format("the body alone is over the limit of {} bytes for all bodies ({})",
                                 max_bodies, max_bodies_name)};
  }
  if (bodies_.bytes_held() > max_bodies) {
    throw Error{503, fmt::format("the bodies held at once are at the limit of {} bytes ({}); try "
                                 "again shortly",
                                 max_bodies, max_bodies_name)};
  }
}

void RequestReader::finish_head() {
  check_head(request_);
  strip_origin(request_.target);
}

}  // namespace looplab::http
