#include "cli/command.h"
#include "cli/commands.h"
#include "cli/lesson_command.h"
#include "cli/serve_command.h"

int main(int argc, char** argv) {
  using namespace looplab;
  return cli::run(
      argc, argv,
      {
          {"serve", "Serve the same jobs on and off the event loop", define_serve},
          {"demo", "Load one job in every mode and compare them", loadtests::define_demo},
          {"run", "Measure what load does to any server's health check", loadtests::define_run},
          {"compare", "Compare two results, or two outputs of wrk", loadtests::define_compare},
          {"lesson", "List or run lessons on Node's ordering", lessons::define_lesson},
      });
}
