#include "watch/agents/python/kinds.h"

#include <algorithm>
#include <filesystem>

#include "common/text.h"

namespace looplab::watch::python {
namespace {

struct Kind {
  std::string_view name;
  std::string_view libraries;      // by name, or by the file where only a part of one does this
  std::string_view calls;          // by their last name
  std::string_view waiting_calls;  // these names are common, so the thread has to be asleep too
  std::string_view advice;
  bool lets_go_of_gil = false;
};

// clang-format off
constexpr Kind kKinds[] = {
    {"sleep", "", "", "sleep",
     "Use await asyncio.sleep."},
    {"http", "requests urllib/request.py urllib3 http/client.py httpcore botocore", "", "",
     "Use an asynchronous client, such as aiohttp, or await asyncio.to_thread with this call."},
    {"database", "sqlite3 psycopg psycopg2 pymysql MySQLdb sqlalchemy pymongo redis",
     "execute executemany executescript fetchall fetchmany fetchone", "commit",
     "The driver is synchronous. Use an asynchronous one, or await asyncio.to_thread with the query.", true},
    {"subprocess", "subprocess", "", "system",
     "Use asyncio.create_subprocess_exec, and await the child."},
    {"file", "pathlib shutil", "readline readlines fsync", "open read write",
     "asyncio has no asynchronous files. Await asyncio.to_thread with the function that does the I/O."},
    {"hash", "hashlib bcrypt passlib argon2", "pbkdf2_hmac scrypt hashpw checkpw md5 sha1 sha256 sha512", "",
     "Await asyncio.to_thread with this call. It lets go of the GIL, so a thread frees the loop.", true},
    {"json", "json", "", "",
     "Limit the document's size, or handle it in a ProcessPoolExecutor and return little. to_thread "
     "does not help, since this holds the GIL."},
    {"regex", "re", "match fullmatch search findall sub subn", "",
     "Limit the text's length, and rewrite a pattern that repeats a repeat: a+, not (a+)+. to_thread "
     "does not help, since this holds the GIL."},
    {"pydantic", "pydantic", "parse_obj parse_raw model_validate model_validate_json", "",
     "Validation takes as long as the data is large. Limit its size, or take it in pages. to_thread "
     "does not help, since this holds the GIL."},
    {"import", "importlib", "", "",
     "Import it at the top of the module, so that it loads before the server listens."},
    {"loop", "", "", "",
     "Await asyncio.sleep(0) every few milliseconds, or run it in a ProcessPoolExecutor. In a thread "
     "it would still compete with the loop for the GIL."},
    {"starvation", "", "", "",
     "An await does not yield unless something has to wait. Add await asyncio.sleep(0) to the loop."},
    {"blocking call", "", "", "",
     "The loop sleeps in this call. Await asyncio.to_thread with it."},
    {"GIL", "", "", "",
     "This ran in another thread, but it held the GIL, and the loop waited. Run it in a "
     "ProcessPoolExecutor."},
    {"pool", "", "", "",
     "Give this work a ThreadPoolExecutor of its own. A health check that is an async def needs no thread."},
};
// clang-format on

std::string_view kind_listing(std::string_view Kind::*list, std::string_view word) {
  const auto* kind = std::ranges::find_if(kKinds, [&](const Kind& each) {
    return !word.empty() && std::ranges::count(split(each.*list, ' '), word) > 0;
  });
  return kind == std::end(kKinds) ? "" : kind->name;
}

}  // namespace

std::string_view kind_of_library(std::string_view library, std::string_view path) {
  const std::string_view kind = kind_listing(&Kind::libraries, library);
  const std::string file =
      std::string{library} + '/' + std::filesystem::path{path}.filename().string();
  return kind.empty() ? kind_listing(&Kind::libraries, file) : kind;
}

bool lets_go_of_gil(std::string_view kind) {
  const auto* found = std::ranges::find(kKinds, kind, &Kind::name);
  return found != std::end(kKinds) && found->lets_go_of_gil;
}

std::string_view kind_of_call(std::string_view call, bool is_asleep) {
  call.remove_prefix(call.rfind('.') + 1);
  const std::string_view kind = kind_listing(&Kind::calls, call);
  return kind.empty() && is_asleep ? kind_listing(&Kind::waiting_calls, call) : kind;
}

std::string_view advice_for_kind(std::string_view kind) {
  const auto* found = std::ranges::find(kKinds, kind, &Kind::name);
  return found == std::end(kKinds) ? "" : found->advice;
}

}  // namespace looplab::watch::python
