#include "server/loop/shared_pool.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <thread>
#include <vector>

#include "server/loop/awaitables.h"

namespace looplab {
namespace {

struct Withdraw {
  void operator()() const { uv_cancel(static_cast<uv_req_t*>(request)); }
  void* request;
};

struct PoolWork {
  uv_work_t request;
  Callback work;
  std::exception_ptr error;
  Promise done;
};

struct FileRead {
  uv_fs_t request;
  std::function<void(ssize_t)> done;
  std::shared_ptr<RequestContext> context;
  std::optional<std::stop_callback<Withdraw>> on_stop;
};

void on_pool_thread(uv_work_t* request) {
  PoolWork& queued = *owner_of<PoolWork>(request);
  try {
    queued.work();
  } catch (...) {
    queued.error = std::current_exception();
  }
}

void back_on_loop(uv_work_t* request, int /*status*/) {
  owner_of<Loop>(request->loop)->enter(Phase::poll, nullptr, [request] {
    owner_of<PoolWork>(request)->done.resolve();
  });
}

void on_file_read(uv_fs_t* request) {
  const std::unique_ptr<FileRead> read{owner_of<FileRead>(request)};
  const ssize_t result = request->result;
  read->on_stop.reset();
  uv_fs_req_cleanup(request);
  owner_of<Loop>(request->loop)->enter(Phase::poll, read->context, [&] { read->done(result); });
}

}  // namespace

std::size_t shared_pool_size() {
  const char* setting = std::getenv("UV_THREADPOOL_SIZE");
  return setting ? std::clamp(static_cast<unsigned>(std::atoi(setting)), 1U, 1024U) : 4;
}

void start_shared_pool(Loop& loop) {
  // libuv aborts where it cannot start a thread. These throw, and leave their stacks for it to
  // reuse.
  std::vector<std::jthread> trial;
  while (trial.size() < shared_pool_size()) trial.emplace_back([] {});
  trial.clear();
  run_in_shared_pool(loop, [] {}, {});
}

Task<> run_in_shared_pool(Loop& loop, Callback work, std::stop_token stop) {
  PoolWork queued{.work = std::move(work)};
  queued.request.data = &queued;
  check_uv(uv_queue_work(loop.uv(), &queued.request, on_pool_thread, back_on_loop),
           "cannot queue work");
  const std::stop_callback on_stop{stop, Withdraw{&queued.request}};
  co_await queued.done;
  if (queued.error) std::rethrow_exception(queued.error);
}

void read_file(Loop& loop, int file, std::span<char> into, const std::stop_token& stop,
               std::function<void(ssize_t)> done) {
  auto read = std::make_unique<FileRead>();
  read->done = std::move(done);
  read->context = loop.context();
  const uv_buf_t buffer = uv_buf_init(into.data(), static_cast<unsigned>(into.size()));
  check_uv(uv_fs_read(loop.uv(), &read->request, file, &buffer, 1, 0, on_file_read),
           "cannot start a file read");
  FileRead* started = read.release();  // on_file_read frees it
  started->request.data = started;
  started->on_stop.emplace(stop, Withdraw{&started->request});
}

}  // namespace looplab
