#include "cli/command.h"
#include "handlers/lessons/lesson_command.h"
#include "handlers/serve_command.h"

int main(int argc, char** argv) {
  using namespace looplab;
  return cli::run(argc, argv,
                  {
                      {"serve", "Serve the same jobs on and off the event loop", define_serve},
                      {"lesson", "List or run lessons on Node's ordering", lessons::define_lesson},
                  });
}
