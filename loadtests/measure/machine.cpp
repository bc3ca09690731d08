#include "loadtests/measure/machine.h"

#include <fmt/chrono.h>
#include <openssl/crypto.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <filesystem>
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

OtherWork::Reading OtherWork::read() {
  std::ifstream stat{"/proc/stat"};
  std::string label;
  double user = 0, nice = 0, system = 0, idle = 0, io_wait = 0, irq = 0, soft_irq = 0, stolen = 0;
  stat >> label >> user >> nice >> system >> idle >> io_wait >> irq >> soft_irq >> stolen;
  const auto per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  const double busy_s = (user + nice + system + irq + soft_irq + stolen) / per_second;
  const double own_s = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return {busy_s - own_s, busy_s + (idle + io_wait) / per_second};
}

double OtherWork::share_of_all_cores() const {
  const Reading now = read();
  return std::clamp((now.busy_s - start_.busy_s) / std::max(now.all_s - start_.all_s, 0.01), 0.0,
                    1.0);
}

std::string describe_command(const std::vector<std::string>& command) {
  const auto name_of = [](const std::string& word) {
    return std::filesystem::path{word}.filename().string();
  };
  const auto has_any = [](const std::string& word, const char* marks) {
    return word.find_first_of(marks) != std::string::npos;
  };
  auto next = command.begin();
  if (next != command.end() && name_of(*next) == "env") {
    next = std::find_if(next + 1, command.end(),
                        [&](const std::string& word) { return !has_any(word, "="); });
    if (next == command.end() || next->starts_with('-')) return "env …";
  }
  if (next == command.end()) return "";
  std::string text = name_of(*next++);
  for (bool wants_name = true; wants_name && next != command.end(); ++next) {
    wants_name = *next == "run" || *next == "exec" || *next == "-m";
    if (!wants_name && (next->starts_with('-') || has_any(*next, "=@? "))) break;
    text += ' ' + name_of(*next);
  }
  return next == command.end() ? text : text + " …";
}

}  // namespace looplab::loadtests
