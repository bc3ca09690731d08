#pragma once

#include "watch/blocking.h"
#include "watch/threads/processes.h"

namespace looplab::watch {

// Finds the processes under this one that should have been watched, and never were.
class Census {
 public:
  // Call it now and then, with the processes whose agents have been heard from.
  void take(const threads::Pids& watched);

  void forget(pid_t process) { unwatched_.erase(process); }  // one that was watched, and has gone

  // A server in a runtime that can be watched is always missed. Any other process is, only if no
  // watched one listens: a test may well start a database, or a browser.
  std::vector<Gap> gaps(const threads::Pids& watched, bool does_watched_listen) const;

 private:
  struct Unwatched {
    std::string name;
    bool could_be_watched = false;
    bool has_looped = false;  // in Python
    bool lacks_agent = false;
    bool listens = false;
    std::set<std::string> sockets_checked;
  };

  std::map<pid_t, Unwatched> unwatched_;
};

}  // namespace looplab::watch
