// The input is a query, a newline and a body. It must give a job, or a 400 that is valid JSON.

#include <boost/json/value.hpp>

#include "common/json.h"
#include "handlers/job_table.h"
#include "server/http/reply.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace looplab;
  static const ScratchFile file{"content"};
  const std::string_view input = as_text(data, size);
  const std::string_view query = input.substr(0, input.find('\n'));

  http::BodyStore bodies{SIZE_MAX};
  http::Request request{.body = http::Body{bodies}, .target = "/?" + std::string{query}};
  request.body.append(input.substr(std::min(query.size() + 1, size)));
  request.method = request.body.size() > 0 ? "POST" : "GET";
  for (const JobKind& kind : job_kinds()) {
    if (kind.method != request.method) continue;
    try {
      const auto job = kind.make(request, {file, 64});
      if (request.method == "POST" && job->step() == Progress::done) parse_json(job->result());
    } catch (...) {
      const http::Reply reply = http::reply_to_current_exception();
      require(reply.status == 400 && parse_json(reply.body).at("error").is_string());
    }
  }
  return 0;
}
