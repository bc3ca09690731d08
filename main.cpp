#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace looplab::cli;
  return run(argc, argv,
             {
                 {"serve", "Serve the same jobs on and off the event loop", define_serve},
                 {"demo", "Compare the five modes, or three ways to download", define_demo},
                 {"run", "Measure what load does to any server's health check", define_run},
                 {"import", "Turn a HAR or OpenAPI file into requests for run", define_import},
                 {"watch", "Run Node or Python, and name the lines that block it", define_watch},
                 {"compare", "Compare two results, or two outputs of wrk", define_compare},
                 {"lesson", "List or run lessons on Node's ordering", define_lesson},
             });
}
