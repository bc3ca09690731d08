#include "workers/jobs/spin.h"

#include <fmt/format.h>

#include "common/cpu_time.h"

namespace looplab {
namespace {

constexpr std::chrono::microseconds kStep{100};

class SpinJob final : public Job {
 public:
  explicit SpinJob(std::chrono::milliseconds amount) : amount_{amount} {}

  Progress step() override {
    burnt_ += burn_cpu(kStep);
    return burnt_ < amount_ ? Progress::more : Progress::done;
  }

  std::string result() const override { return fmt::format(R"({{"ms": {}}})", amount_.count()); }

 private:
  const std::chrono::milliseconds amount_;
  std::chrono::nanoseconds burnt_{};
};

}  // namespace

std::unique_ptr<Job> make_spin_job(std::chrono::milliseconds amount) {
  return std::make_unique<SpinJob>(amount);
}

}  // namespace looplab
