#pragma once

#include <list>

#include "server/http/stream.h"
#include "server/loop/awaitables.h"
#include "tests/fuzz/connection/simulation.h"
#include "workers/slicer.h"

namespace looplab::fuzz {

// A request, and the reply that it gets if nothing goes wrong.
struct Exchange {
  std::string request;
  int status = 200;
  std::string body;  // of a 200
  bool is_head = false;
  bool is_last = false;    // the server closes after it
  bool burns_cpu = false;  // and so is dropped at a half-close
  bool is_cut_short = false;
};

// The body of a 200 from `path`.
std::string answer(std::string_view path, std::string_view tag, std::size_t body_size);

// `tag` comes back in the reply, so that no reply can pass for another's.
Exchange random_exchange(Random& random, const std::string& tag);

// A handler of every kind: quick or slow, ending at once, throwing, streaming, or waiting to be
// released.
class Routes {
 public:
  explicit Routes(Loop& loop);

  void release_one();

  http::Router router;
  InFlight handlers;

 private:
  Task<http::Reply> reply_later(const http::Request& request, std::stop_token stop);
  Task<> reply_streaming(const http::Request& request, http::Stream& stream);

  Loop& loop_;
  Slicer slicer_;
  std::list<Promise> held_;
};

}  // namespace looplab::fuzz
