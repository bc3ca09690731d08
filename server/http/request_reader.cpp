#include "server/http/request_reader.h"

#include <fmt/format.h>

#include "server/http/error.h"

namespace looplab::http {
namespace {

// An idle connection keeps buffers up to this size for its next request.
constexpr std::size_t kKeptCapacity = 256;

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
    return self.head_complete_ ? self.trailers_ : self.request_.headers;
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

  static int body_came(llhttp_t* parser, const char* at, std::size_t size) {
    RequestReader& self = reader(parser);
    self.check_lines_up_to(at);
    self.checked_ = at + size;
    self.lines_.body_came();
    self.request_.body.append({at, size});
    return HPE_OK;
  }

  Callbacks() : llhttp_settings_t{} {
    on_url = [](llhttp_t* parser, const char* at, std::size_t size) {
      reader(parser).request_.target.append(at, size);
      return 0;
    };
    on_header_field = [](llhttp_t* parser, const char* at, std::size_t size) {
      fields(parser).add_to_name({at, size});
      return 0;
    };
    on_header_field_complete = [](llhttp_t* parser) {
      fields(parser).end_name();
      return 0;
    };
    on_header_value = [](llhttp_t* parser, const char* at, std::size_t size) {
      fields(parser).add_to_value({at, size});
      return 0;
    };
    on_header_value_complete = [](llhttp_t* parser) {
      fields(parser).end_value();
      return 0;
    };
    on_headers_complete = head_ended;
    on_body = body_came;
    on_message_complete = [](llhttp_t* parser) -> int {
      reader(parser).message_complete_ = true;
      return HPE_PAUSED;  // what follows belongs to the next request
    };
  }
};

RequestReader::RequestReader(const Limits& limits, BodyStore& bodies)
    : limits_{limits}, bodies_{bodies}, request_{Body{bodies}}, max_body_{limits.max_body} {
  static const Callbacks callbacks;
  llhttp_init(&parser_, HTTP_REQUEST, &callbacks);
  parser_.data = this;
}

RequestReader::Event RequestReader::read(std::string_view& input) {
  if (input.empty()) return Event::need_more;
  const bool had_head = head_complete_;
  const std::size_t had_body = request_.body.size();

  checked_ = input.begin();
  const llhttp_errno_t status = llhttp_execute(&parser_, input.data(), input.size());
  const char* stop = status == HPE_OK ? input.end() : llhttp_get_error_pos(&parser_);
  check_lines_up_to(stop);
  input = {stop, input.end()};

  lines_.check(limits_.max_head);
  if (status != HPE_OK && status != HPE_PAUSED) {
    const char* fix = status == HPE_INVALID_URL ? "; percent-encode the URL" : "";
    throw Error{400, fmt::format("malformed HTTP: {}{}", llhttp_get_error_reason(&parser_), fix)};
  }
  llhttp_resume(&parser_);
  if (head_complete_ && !had_head) finish_head();
  if (request_.body.size() > had_body) check_body_size(request_.body.size());

  if (message_complete_) {
    if (had_head) check_trailers(trailers_);
    return Event::complete;
  }
  return status == HPE_PAUSED ? Event::head : Event::need_more;
}

void RequestReader::next() {
  request_.target.clear();
  request_.headers.clear();
  request_.body.clear();
  request_.method = {};
  trailers_.clear();
  if (request_.target.capacity() > kKeptCapacity) request_.target.shrink_to_fit();
  if (request_.headers.capacity() > kKeptCapacity) std::exchange(request_.headers, {});
  if (trailers_.capacity() > kKeptCapacity) std::exchange(trailers_, {});
  lines_ = {};
  max_body_ = limits_.max_body;
  head_complete_ = message_complete_ = false;
}

void RequestReader::limit_body(std::size_t max_bytes) {
  max_body_ = std::min(max_body_, max_bytes);
  check_body_size(parser_.content_length);
}

bool RequestReader::expects_small_body() const {
  return (parser_.flags & F_CHUNKED) == 0 && parser_.content_length <= 64 * kKiB;
}

void RequestReader::check_lines_up_to(const char* end) {
  if (end > checked_) lines_.add({checked_, end});
}

void RequestReader::check_body_size(std::uint64_t size) const {
  if (size > max_body_) {
    const char* whose = max_body_ == limits_.max_body ? "(--max-body)" : "for this route";
    throw Error{413, fmt::format("the body is over the limit of {} bytes {}; send a smaller one",
                                 max_body_, whose)};
  }
  if (size > limits_.max_bodies) {
    throw Error{
        413,
        fmt::format("the body alone is over the limit of {} bytes for all bodies (--max-bodies)",
                    limits_.max_bodies)};
  }
  if (bodies_.bytes_held() > limits_.max_bodies) {
    throw Error{503, fmt::format("the bodies held at once are at the limit of {} bytes "
                                 "(--max-bodies); try again shortly",
                                 limits_.max_bodies)};
  }
}

void RequestReader::finish_head() {
  check_head(request_);
  strip_origin(request_.target);
}

}  // namespace looplab::http
