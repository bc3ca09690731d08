#include "lessons/parse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/value.hpp>

#include <algorithm>
#include <span>

namespace looplab::lessons {
namespace {

namespace json = boost::json;

constexpr std::int64_t kMaxSteps = 10'000;
constexpr std::int64_t kMaxCallbacks = 1'000'000;
constexpr std::size_t kMaxTextSize = 1000;
constexpr double kMaxMs = 2'147'483'647;  // where Node's own timers end

struct OpSpec {
  std::string_view name;
  Op op;
  std::vector<std::string_view> fields;
};

const std::vector<OpSpec>& op_specs() {
  static const std::vector<OpSpec> specs = {
      {"log", Op::log, {"op", "text"}},
      {"nextTick", Op::next_tick, {"op", "steps"}},
      {"queueMicrotask", Op::queue_microtask, {"op", "steps"}},
      {"promise", Op::promise, {"op", "steps"}},
      {"setImmediate", Op::set_immediate, {"op", "steps"}},
      {"setTimeout", Op::set_timeout, {"op", "ms", "steps"}},
      {"readFile", Op::read_file, {"op", "steps"}},
      {"close", Op::close, {"op", "steps"}},
      {"async", Op::async, {"op", "steps"}},
      {"await", Op::await, {"op"}},
      {"block", Op::block, {"op", "ms"}},
      {"chain", Op::chain, {"op", "via", "times", "steps"}},
  };
  return specs;
}

// One JSON object of the program, and the path that leads to it.
class Node {
 public:
  Node(const json::value& value, const Node* parent, std::size_t index)
      : object_{value.if_object()}, parent_{parent}, index_{index} {
    if (!object_) fail("must be a JSON object");
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw ProgramError{fmt::format("{}: {}", parent_ ? path() : "the program", problem)};
  }

  void allow_only(std::span<const std::string_view> fields) const {
    for (const auto& member : *object_) {
      if (std::ranges::count(fields, std::string_view{member.key()}) > 0) continue;
      fail(fmt::format("unknown field {}; it takes {}", json_string(member.key()),
                       fmt::join(fields, ", ")));
    }
  }

  const json::value* find(std::string_view field) const { return object_->if_contains(field); }

  std::string_view text(std::string_view field) const {
    const json::value* value = find(field);
    if (!value || !value->is_string()) fail(fmt::format("needs '{}', a string", field));
    return value->get_string();
  }

  template <class Number>
  Number number(std::string_view field, Number most) const {
    boost::system::error_code wrong_type;
    const json::value* value = find(field);
    const Number number = value ? value->to_number<Number>(wrong_type) : -1;
    if (wrong_type || number < 0 || number > most) {
      fail(fmt::format("needs '{}', a {}number from 0 to the limit of {}", field,
                       std::is_integral_v<Number> ? "whole " : "", most));
    }
    return number;
  }

 private:
  std::string path() const {
    return fmt::format("{}steps[{}]", parent_->parent_ ? parent_->path() + "." : "", index_);
  }

  const json::object* object_;
  const Node* parent_;
  std::size_t index_;
};

// No step runs twice, so the size of a run is known from its text.
class Reader {
 public:
  std::vector<Step> read_steps(const Node& owner, bool may_await) {
    const json::value* list = owner.find("steps");
    if (!list) return {};
    if (!list->is_array()) owner.fail("'steps' must be an array");
    std::vector<Step> steps;
    for (const json::value& each : list->get_array()) {
      steps.push_back(read_step({each, &owner, steps.size()}, may_await));
    }
    return steps;
  }

 private:
  Step read_step(const Node& node, bool may_await) {
    const auto spec = std::ranges::find(op_specs(), node.text("op"), &OpSpec::name);
    if (spec == op_specs().end()) {
      std::vector<std::string_view> names;
      for (const OpSpec& each : op_specs()) names.push_back(each.name);
      node.fail(fmt::format("unknown op {}; there are {}", json_string(node.text("op")),
                            fmt::join(names, ", ")));
    }
    node.allow_only(spec->fields);

    Step step{spec->op};
    if (step.op == Op::log) step.text = node.text("text");
    if (step.op == Op::block || node.find("ms")) step.ms = node.number("ms", kMaxMs);
    if (step.op == Op::chain) read_chain(node, step);
    if (step.text.size() > kMaxTextSize) node.fail("'text' is over the limit of 1,000 bytes");
    if (step.op == Op::await && !may_await) node.fail("'await' must stand directly in an 'async'");
    count(node, step);
    step.steps = read_steps(node, step.op == Op::async);
    return step;
  }

  static void read_chain(const Node& node, Step& step) {
    const auto via = std::ranges::find(op_specs(), node.text("via"), &OpSpec::name);
    step.via = via == op_specs().end() ? Op::log : via->op;
    if (step.via != Op::next_tick && step.via != Op::queue_microtask &&
        step.via != Op::set_immediate) {
      node.fail("'via' must be nextTick, queueMicrotask or setImmediate");
    }
    step.times = node.number("times", kMaxCallbacks);
  }

  void count(const Node& node, const Step& step) {
    const bool runs_in_place = step.op == Op::log || step.op == Op::block || step.op == Op::async;
    callbacks_ += step.op == Op::chain ? step.times : runs_in_place ? 0 : 1;
    if (++steps_ > kMaxSteps) node.fail("the program is over the limit of 10,000 steps");
    if (callbacks_ > kMaxCallbacks)
      node.fail("the program is over the limit of 1,000,000 callbacks");
  }

  std::int64_t steps_ = 0;
  std::int64_t callbacks_ = 0;
};

}  // namespace

Program parse_program(std::string_view json) { return read_program(parse_json(json)); }

Program read_program(const json::value& json) {
  constexpr std::string_view kFields[] = {"entry", "steps"};
  const Node root{json, nullptr, 0};
  root.allow_only(kFields);
  if (!root.find("steps")) root.fail("needs 'steps', an array");
  const std::string_view entry = root.find("entry") ? root.text("entry") : "commonjs";
  if (entry != "commonjs" && entry != "module") root.fail("'entry' must be commonjs or module");
  return {.is_module = entry == "module", .steps = Reader{}.read_steps(root, false)};
}

}  // namespace looplab::lessons
