#include "handlers/job_table.h"

#include <fmt/format.h>

#include "common/text.h"
#include "handlers/parameters.h"
#include "server/http/error.h"
#include "server/loop/shared_pool.h"
#include "workers/jobs/file.h"
#include "workers/jobs/json.h"
#include "workers/jobs/pbkdf2.h"
#include "workers/jobs/spin.h"

namespace looplab {
namespace {

using http::kKiB;
using http::Request;

static_assert(http::BodyStore::kBlockSize % JsonInput::kChunkSize == 0);

Digest digest_named(std::string_view given) {
  const std::string name = replace_all(lower_case(given), "-", "");
  if (name == "sha1") return Digest::sha1;
  if (name == "sha256") return Digest::sha256;
  if (name == "sha512") return Digest::sha512;
  throw http::Error{400, "'digest' must be sha1, sha256 or sha512"};
}

std::unique_ptr<Job> pbkdf2(const Request& request, const JobResources& /*resources*/) {
  constexpr std::uint64_t kMaxRounds = 20'000'000;
  if (request.headers.get("content-type").starts_with("multipart/")) {
    throw http::Error{400, "multipart is not read; send a form (curl -d) or a JSON object"};
  }
  Parameters given{"password", "salt", "iterations", "keylen", "digest"};
  given.add_form(request.query()).add_body(request.body.joined());
  Pbkdf2Input input{
      .password = given.text("password", "password"),
      .salt = given.text("salt", "salt"),
      .iterations = static_cast<std::uint32_t>(given.integer("iterations", 600'000, 1, 10'000'000)),
      .key_length = static_cast<std::size_t>(given.integer("keylen", 32, 1, 1024)),
      .digest = digest_named(given.text("digest", "sha256")),
  };
  if (input.total_rounds() > kMaxRounds) {
    throw http::Error{400, fmt::format("iterations times output blocks is {}, over the limit of "
                                       "{}; lower 'iterations' or 'keylen'",
                                       input.total_rounds(), kMaxRounds)};
  }
  return make_pbkdf2_job(std::move(input));
}

std::unique_ptr<Job> uploaded_json(const Request& request, const JobResources& resources) {
  reject_any_query(request);
  return make_json_job(json_from_blocks(request.body.blocks()), resources.max_json_depth);
}

std::unique_ptr<Job> json(const Request& request, const JobResources& resources) {
  const auto size = Parameters{"mb"}.add_form(request.query()).integer("mb", 16, 1, 256);
  return make_json_job(built_in_json(size), resources.max_json_depth);
}

std::unique_ptr<Job> file(const Request& request, const JobResources& resources) {
  const auto size = Parameters{"kb"}.add_form(request.query()).integer("kb", 32768, 1, 1'048'576);
  return make_file_job(resources.file, size * kKiB);
}

std::unique_ptr<Job> spin(const Request& request, const JobResources& /*resources*/) {
  const auto ms = Parameters{"ms"}.add_form(request.query()).integer("ms", 1000, 1, 60'000);
  return make_spin_job(std::chrono::milliseconds{ms});
}

constexpr JobKind kJobKinds[] = {
    {.name = "pbkdf2", .make = pbkdf2},
    // Parameters are read on the loop, so a body that holds them must be small.
    {.name = "pbkdf2", .make = pbkdf2, .method = "POST", .max_body = 64 * kKiB},
    {.name = "json", .make = json},
    {.name = "json", .make = uploaded_json, .method = "POST"},
    {.name = "json", .make = uploaded_json, .method = "PUT"},  // as curl -T sends it
    {.name = "file", .make = file},
    {.name = "spin", .make = spin},
};

std::size_t no_threads(const Runtime& /*runtime*/) { return 0; }
std::size_t pool_threads(const Runtime& /*runtime*/) { return shared_pool_size(); }
std::size_t worker_threads(const Runtime& runtime) { return runtime.workers.size(); }

constexpr Mode kModes[] = {
    {"sync", run_sync, no_threads, "on the loop, start to end"},
    {"microtask", run_microtask, no_threads, "on the loop, with an await between steps"},
    {"sliced", run_sliced, no_threads, "on the loop, yielding to I/O"},
    {"pool", run_pool, pool_threads, "in libuv's shared thread pool"},
    {"worker", run_worker, worker_threads, "on the server's own threads"},
};

}  // namespace

std::span<const JobKind> job_kinds() { return kJobKinds; }
std::span<const Mode> modes() { return kModes; }
std::string_view name_of(RunMode run) { return std::ranges::find(kModes, run, &Mode::run)->name; }

}  // namespace looplab
