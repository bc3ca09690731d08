#include "lessons/javascript.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/json.h"

namespace looplab::lessons {
namespace {

constexpr int kDeepestIndent = 16;

bool uses(const std::vector<Step>& steps, Op op) {
  return std::ranges::any_of(
      steps, [op](const Step& step) { return step.op == op || uses(step.steps, op); });
}

const char* scheduler_name(Op op) {
  return op == Op::next_tick         ? "process.nextTick"
         : op == Op::queue_microtask ? "queueMicrotask"
         : op == Op::promise         ? "Promise.resolve().then"
                                     : "setImmediate";
}

class Printer {
 public:
  explicit Printer(const Program& program) : is_module_{program.is_module} {
    print_preamble(program.steps);
    for (const Step& step : program.steps) print(step);
  }

  JavaScript result;

 private:
  void print_preamble(const std::vector<Step>& steps) {
    if (is_module_) {
      line("// An ES module: save it as lesson.mjs");
      line("import process from \"node:process\";");
    } else {
      line("// CommonJS: save it as lesson.cjs");
    }
    if (uses(steps, Op::read_file)) {
      line(is_module_ ? "import fs from \"node:fs\";" : "const fs = require(\"node:fs\");");
    }
    if (uses(steps, Op::close)) {
      line("const closeHandle = (then) => new MessageChannel().port1.close(then);");
    }
    if (uses(steps, Op::block)) {
      line("function block(ms) {");
      line("  for (const end = performance.now() + ms; performance.now() < end; );");
      line("}");
    }
    if (uses(steps, Op::chain)) {
      line("function chain(via, times, then) {");
      line("  if (times === 0) then();");
      line("  else via(() => chain(via, times - 1, then));");
      line("}");
    }
    line("");
  }

  void print(const Step& step) {
    switch (step.op) {
      case Op::log:
        return line(log_call(step) + ";");
      case Op::block:
        return line(fmt::format("block({});", step.ms));
      case Op::await:
        return line("await null;");
      case Op::async:
        return print_body("(async () => {", step.steps, "})();");
      case Op::set_timeout:
        return print_call("setTimeout(", step.steps, fmt::format(", {});", step.ms));
      case Op::read_file:
        return print_call(
            is_module_ ? "fs.readFile(new URL(import.meta.url), " : "fs.readFile(__filename, ",
            step.steps, ");");
      case Op::close:
        return print_call("closeHandle(", step.steps, ");");
      case Op::chain:
        return print_call(fmt::format("chain({}, {}, ", scheduler_name(step.via), step.times),
                          step.steps, ");");
      default:
        return print_call(fmt::format("{}(", scheduler_name(step.op)), step.steps, ");");
    }
  }

  void print_call(const std::string& before, const std::vector<Step>& callback,
                  const std::string& after) {
    if (callback.size() == 1 && callback.front().op == Op::log) {
      line(before + "() => " + log_call(callback.front()) + after);
    } else {
      print_body(before + "() => {", callback, "}" + after);
    }
  }

  void print_body(const std::string& open, const std::vector<Step>& body,
                  const std::string& close) {
    if (body.empty()) return line(open + close);
    line(open);
    ++depth_;
    for (const Step& step : body) print(step);
    --depth_;
    line(close);
  }

  std::string log_call(const Step& step) {
    result.line_of_log[&step] = lines_ + 1;
    return fmt::format("console.log({})", json_string(step.text));
  }

  void line(std::string_view code) {
    result.text.append(2 * std::min(depth_, kDeepestIndent), ' ').append(code).append("\n");
    ++lines_;
  }

  bool is_module_;
  int depth_ = 0;
  int lines_ = 0;
};

}  // namespace

JavaScript to_javascript(const Program& program) { return Printer{program}.result; }

}  // namespace looplab::lessons
