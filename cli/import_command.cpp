#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "common/files.h"
#include "loadtests/client/target.h"
#include "loadtests/import/requests_file.h"

namespace looplab::cli {
namespace {

struct ImportOptions {
  std::string file;
  std::string origin;
};

ExitStatus import_file(const ImportOptions& options) {
  loadtests::Target::parse(options.origin);  // so that its mistake is not laid to the file
  const std::string text = read_text_file(options.file);
  try {
    write_output(loadtests::to_requests_file(text, options.origin));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{fmt::format("{}: {}", options.file, error.what())};
  }
  return ExitStatus::ok;
}

}  // namespace

Action define_import(Flags& flags) {
  const auto options = std::make_shared<ImportOptions>();
  flags.text("FILE", options->file, "A HAR recording, or an OpenAPI 3 document as JSON");
  flags.text("--origin", options->origin, "Where every command points, such as localhost:3000");
  flags.require("FILE");
  flags.require("--origin");
  return [options] { return import_file(*options); };
}

}  // namespace looplab::cli
