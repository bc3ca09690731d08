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
  namespace fs = std::filesystem;
  const auto is_variable = [](const std::string& word) {
    return word == "env" || word.find('=') != std::string::npos;
  };
  const auto is_file = [](const std::string& word) {
    std::error_code unreadable;
    return fs::is_regular_file(word, unreadable);
  };
  const auto is_task = [](const std::string& word) {
    return !word.starts_with('-') && word.find_first_of("=@/ ") == std::string::npos;
  };
  const auto program = std::ranges::find_if_not(command, is_variable);
  if (program == command.end()) return "";
  std::string text = fs::path{*program}.filename();
  auto next = program + 1;
  if (const auto script = std::find_if(next, command.end(), is_file); script != command.end()) {
    text += (script == next ? " " : " … ") + fs::path{*script}.filename().string();
    next = script + 1;
  } else {
    for (; next != command.end() && next - program <= 2 && is_task(*next); ++next)
      text += ' ' + *next;
  }
  return next == command.end() ? text : text + " …";
}

}  // namespace looplab::loadtests
