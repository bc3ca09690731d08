#include "cli/console.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/files.h"

namespace looplab::cli {
namespace {

std::error_code first_output_error;

}  // namespace

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Read-only, so that a write to it fails as it would have.
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

void write_output(std::string_view text) {
  if (first_output_error || write_all(STDOUT_FILENO, text)) return;
  first_output_error = {errno, std::generic_category()};
}

void write_error(std::string_view text) { write_all(STDERR_FILENO, text); }

std::error_code output_error() { return first_output_error; }

}  // namespace looplab::cli
