#include "cli/command.h"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <csignal>
#include <map>

namespace looplab::cli {

int run(int argc, char** argv, std::initializer_list<Command> commands) {
  // Writing to a closed socket must be an error code, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);

  CLI::App app{"Shows, measures and explains what blocking an event loop does.", "looplab"};
  app.set_version_flag("--version", "looplab " LOOPLAB_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    Flags flags{*subcommand};
    actions[subcommand] = command.define(flags);
  }

  ExitStatus status = ExitStatus::unusable;
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
    } else {
      status = actions.at(app.get_subcommands().front())();
    }
  } catch (const CLI::ParseError& error) {
    const bool asked_for_help = app.exit(error) == 0;
    if (asked_for_help) status = ExitStatus::ok;
  } catch (const std::exception& error) {
    fmt::print(stderr, "looplab: {}\n", error.what());
  }
  return static_cast<int>(status);
}

}  // namespace looplab::cli
