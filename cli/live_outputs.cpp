#include "cli/live_outputs.h"

#include <fcntl.h>

#include <cstring>

#include "common/files.h"
#include "common/text.h"
#include "loadtests/report/blocker_list.h"
#include "loadtests/report/watch_words.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/wording.h"
#include "watch/ranking.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

constexpr std::size_t kMostTold = 100;

// It stays open until the process ends, as its writer may still be at work.
int open_log(const std::string& path) {
  check_can_write(path);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
  if (file < 0) throw std::system_error{errno, std::generic_category(), "cannot write " + path};
  return file;
}

}  // namespace

LiveOutputs::LiveOutputs(std::string log, std::optional<HostAndPort> metrics)
    : log_path_{std::move(log)}, metrics_address_{std::move(metrics)} {}

void LiveOutputs::start() {
  if (!log_path_.empty()) {
    log_writer_ = errors_;
    try {
      if (log_path_ != "-") log_writer_.emplace(open_log(log_path_));
    } catch (const std::runtime_error& error) {
      tell_once(fmt::format("{}. The log goes here instead", error.what()));
      log_path_ = "-";
    }
    log_.emplace([this](const auto& entry) { return log_writer_->write(to_json_line(entry)); });
  }
  if (!metrics_address_) return;
  try {
    metrics_server_.emplace(*metrics_address_, [this] { return metrics_.to_prometheus(); });
    const Address& address = metrics_server_->address();
    tell_once(fmt::format("metrics are at http://{}:{}/metrics", address.host(), address.port()));
  } catch (const std::runtime_error& error) {
    tell_once(fmt::format("{}. There are no metrics", error.what()));
  }
}

void LiveOutputs::add(const watch::LoopStall& stall) {
  if (log_) log_->add(stall, Clock::now());
  if (metrics_server_) metrics_.add(stall);
  if (may_quote_source() && !(stall.has_ended && stall.is_startup)) announce(stall);
}

// Each blocker once. Repeats are counted in the ranking.
void LiveOutputs::announce(const watch::LoopStall& stall) {
  if (!stall.has_ended && stall.is_final) return;
  const char* why = stall.is_for_want_of_cpu ? ", for want of a CPU"
                    : stall.blockers.empty() && !stall.has_ended
                        ? ", by code that can be named only once it returns"
                        : "";
  const std::string blocker = stall.blockers.empty() ? why : watch::identity_of(stall.blockers[0]);
  if (announced_.size() == kMostTold || !announced_.emplace(blocker, stall.has_ended).second)
    return;
  const std::string heading = fmt::format("looplab: the loop {} for {}{}.",
                                          stall.has_ended ? "was blocked" : "has been blocked",
                                          format_ms(stall.length_ms), why);
  say(BlockerList{heading, watch::rank_blockers({stall}, 0), !stall.is_startup}.to_text());
}

// Each pool once, as soon as it is known who fills it.
void LiveOutputs::announce(const watch::PoolUse& full) {
  for (const watch::Pool& pool : full.pools) {
    BlockerList list = pool_lists({{pool}, full.users}, "looplab: so far").front();
    list.quotes_source = may_quote_source();
    const bool is_explained = 10 * list.blocking.blocked_ms > pool.full_ms;  // quick jobs end first
    if (is_explained && told_.insert(pool.name).second) say(list.to_text());
  }
}

void LiveOutputs::update(const watch::Watched& watched) {
  metrics_.set_processes(watched.processes);
  // A quiet log must not pass for a quiet program. But an agent may only be slow to say hello.
  for (const watch::Gap& gap : watched.gaps) {
    const bool has_lasted = std::ranges::count(last_gaps_, gap) > 0;
    if (gap.kind == watch::Gap::Kind::not_installed || (log_ && has_lasted))
      tell_once(describe(gap));
  }
  last_gaps_ = watched.gaps;
  if (!log_) return;
  log_->flush();
  if (const int code = log_writer_->error())
    tell_once(fmt::format("cannot write {}: {}", log_path_, std::strerror(code)));
}

void LiveOutputs::tell_once(const std::string& news) {
  if (told_.size() < kMostTold && told_.insert(news).second)
    say("looplab: " + printable(news) + '\n');
}

bool LiveOutputs::has_written_all() const {
  return errors_.has_written_all() && (!log_writer_ || log_writer_->has_written_all());
}

}  // namespace looplab::cli
