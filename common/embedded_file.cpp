#include "common/embedded_file.h"

#include "common/text.h"

namespace looplab::embedded {

std::string bundle(std::initializer_list<std::string_view> modules) {
  std::string script;
  bool is_in_import = false;
  for (const std::string_view module : modules) {
    for (const std::string_view line : split(module, '\n')) {
      is_in_import |= line.starts_with("import ");
      if (!is_in_import) script.append(line) += '\n';
      if (line.ends_with(';')) is_in_import = false;
    }
  }
  return script;
}

}  // namespace looplab::embedded
