#include "cli/command.h"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <csignal>
#include <map>
#include <sstream>

#include "cli/console.h"
#include "common/interrupt.h"

namespace looplab::cli {

int run(int argc, char** argv, std::initializer_list<Command> commands) {
  // Writing to a closed socket must be an error code, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  reserve_standard_descriptors();

  CLI::App app{"Shows, measures and explains what blocking an event loop does.", "looplab"};
  app.set_version_flag("--version", "looplab " LOOPLAB_VERSION);
  app.require_subcommand(0, 1);
  // Whatever follows "--" is another program's, and not to be parsed.
  char** const dashes = std::find(argv, argv + argc, std::string_view{"--"});
  const std::vector<std::string> after_dashes{std::min(dashes + 1, argv + argc), argv + argc};
  std::map<const CLI::App*, Action> actions;
  bool takes_command = false;
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    Flags flags{*subcommand, after_dashes};
    actions[subcommand] = command.define(flags);
    if (argc > 1 && std::string_view{argv[1]} == command.name)
      takes_command = flags.takes_command();
  }

  ExitStatus status = ExitStatus::unusable;
  try {
    app.parse(takes_command ? static_cast<int>(dashes - argv) : argc, argv);
    if (app.get_subcommands().empty()) {
      eprint("{}", app.help());
    } else {
      status = actions.at(app.get_subcommands().front())();
    }
  } catch (const CLI::ParseError& error) {
    std::ostringstream message;
    const bool asked_for_help = app.exit(error, message, message) == 0;
    (asked_for_help ? write_output : write_error)(message.str());
    if (asked_for_help) status = ExitStatus::ok;
  } catch (const std::exception& error) {
    eprint("looplab: {}\n", error.what());
  }
  if (output_error()) {
    eprint("looplab: cannot write to standard output: {}\n", output_error().message());
    if (status == ExitStatus::ok) status = ExitStatus::unusable;
  }
  end_if_interrupted();
  return static_cast<int>(status);
}

}  // namespace looplab::cli
