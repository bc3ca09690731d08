// Bodies and replies that need not fit in memory, beside two downloads that hold theirs anyway.

#include <fmt/format.h>

#include "handlers/file_reader.h"
#include "handlers/parameters.h"
#include "handlers/routes.h"
#include "server/http/stream.h"
#include "workers/jobs/json_parser.h"

namespace looplab {
namespace {

using http::Stream;

// Parses each piece as it comes and then drops it, like `for await (const chunk of request)`.
Task<> parse_json(Stream& stream, std::size_t max_depth) {
  JsonParser parser{JsonParser::Kind::exact, max_depth};
  for (bool is_last = false; !is_last;) {
    const std::string piece = co_await stream.read();
    is_last = piece.empty();
    parser.parse(piece, is_last);
  }
  stream.reply_with({.body = parser.result() + '\n'});
}

http::Reply download_head() { return {.content_type = "application/octet-stream"}; }

// Like readFile and then end: the client waits for all of it, and the server holds all of it.
Task<> send_whole(FileReader& file, Stream& stream) {
  std::string whole;
  whole.reserve(file.size());
  while (file.has_more()) {
    const std::string piece = co_await file.read();
    whole += piece;
  }
  stream.write_head(download_head(), file.size());
  stream.write(std::move(whole));
}

// Like ignoring what write returns: it starts at once, but what the client has not taken piles up.
Task<> send_unpaced(FileReader& file, Stream& stream) {
  stream.write_head(download_head(), file.size());
  while (file.has_more()) {
    std::string piece = co_await file.read();
    stream.write(std::move(piece));
  }
}

// Like pipeline: the next piece is read only when the client has taken the last.
Task<> send_paced(FileReader& file, Stream& stream) {
  stream.write_head(download_head(), file.size());
  while (file.has_more()) {
    std::string piece = co_await file.read();
    stream.write(std::move(piece));
    co_await stream.drain();
  }
}

struct Download {
  std::string_view name;
  Task<> (*send)(FileReader&, Stream&);
  bool may_hold_all;
};

constexpr Download kDownloads[] = {
    {kDownloadNames.whole, send_whole, true},
    {kDownloadNames.unpaced, send_unpaced, true},
    {kDownloadNames.paced, send_paced, false},
};

Task<> download(const Download& way, const ScratchFile& source, const http::Request& request,
                Stream& stream) {
  const std::int64_t mebibytes =
      Parameters{"mb"}.add_form(request.query()).integer("mb", 32, 1, 16'384);
  FileReader file{source, mebibytes * http::kMiB, stream.stop_token()};
  if (way.may_hold_all) stream.reserve(file.size());
  if (request.method == "HEAD") co_return stream.write_head(download_head(), file.size());
  co_await way.send(file, stream);
}

}  // namespace

void add_stream_routes(http::Router& router, const JobResources& resources) {
  const auto json = [resources](const http::Request& request, Stream& stream) {
    reject_any_query(request);
    return parse_json(stream, resources.max_json_depth);
  };
  for (const std::string_view method : {"POST", "PUT"}) {
    router.add(
        {.method = method, .path = "/json/stream", .reply_streaming = json, .burns_cpu = true});
  }
  for (const Download& way : kDownloads) {
    router.add({
        .path = fmt::format("/download/{}", way.name),
        .reply_streaming = std::bind_front(download, std::cref(way), std::cref(resources.file)),
        .burns_cpu = true,
        .max_body = 0,
    });
  }
}

}  // namespace looplab
