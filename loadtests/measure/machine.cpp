#include "loadtests/measure/machine.h"

#include <fmt/chrono.h>
#include <openssl/crypto.h>
#include <sys/utsname.h>
#include <uv.h>

#include <fstream>

#include "common/text.h"
#include "common/usable_cores.h"

namespace looplab::loadtests {
namespace {

std::string cpu_model() {
  std::ifstream info{"/proc/cpuinfo"};
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string{trimmed(split(line, ':').back())};
  }
  return "unknown";
}

}  // namespace

Result begin_result(Facts settings) {
  utsname system{};
  uname(&system);
  return {.measured_at = fmt::format("{:%FT%T}Z", fmt::gmtime(std::time(nullptr))),
          .settings = std::move(settings),
          .machine = {
              {"cores", std::to_string(usable_cores())},
              {"cpu", cpu_model()},
              {"kernel", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
              {"libuv", uv_version_string()},
              {"openssl", OpenSSL_version(OPENSSL_VERSION_STRING)},
              {"looplab", LOOPLAB_VERSION},
          }};
}

}  // namespace looplab::loadtests
