#include "watch/cpu_profile.h"

#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "common/json.h"

namespace looplab::watch {
namespace {

// One node for each distinct stack. A node's id is its place in the list, counted from 1.
class CallTree {
 public:
  static constexpr std::size_t kRoot = 1;

  std::size_t node_for(const StackFrame& frame, std::size_t parent) {
    const auto [child, is_new] =
        ids_.try_emplace({parent, frame.function, frame.file, frame.line}, nodes_.size() + 1);
    if (is_new) {
      nodes_[parent - 1].children.push_back(child->second);
      nodes_.push_back({frame});
    }
    return child->second;
  }

  std::string to_json() const {
    std::vector<std::string> texts;
    for (const auto& [frame, children] : nodes_) {
      texts.push_back(fmt::format(
          R"({{"id":{},"callFrame":{{"functionName":{},"scriptId":"0","url":{},"lineNumber":{},)"
          R"("columnNumber":0}},"children":[{}]}})",
          texts.size() + 1, json_string(frame.function), json_string(frame.file), frame.line - 1,
          fmt::join(children, ",")));
    }
    return fmt::format("[{}]", fmt::join(texts, ",\n"));
  }

 private:
  struct Node {
    StackFrame frame;
    std::vector<std::size_t> children;
  };

  std::vector<Node> nodes_{Node{{"(root)"}}};
  std::map<std::tuple<std::size_t, std::string, std::string, int>, std::size_t> ids_;
};

}  // namespace

std::string to_cpu_profile(const std::vector<LoopStall>& stalls) {
  constexpr long kBetweenStallsUs = 1000;
  CallTree tree;
  const std::size_t idle = tree.node_for({"(idle)"}, CallTree::kRoot);
  // A viewer gives each sample the time until the next.
  std::vector<std::size_t> samples{idle};
  std::vector<long> deltas_us{0};
  long last_us = kBetweenStallsUs;
  long end_us = last_us;
  const auto add_sample = [&](std::size_t node, long length_us) {
    samples.push_back(node);
    deltas_us.push_back(std::exchange(last_us, length_us));
    end_us += length_us;
  };
  for (const LoopStall& stall : stalls) {
    for (const auto& [frames, ms] : stall.samples) {
      std::size_t node = CallTree::kRoot;
      for (const StackFrame& frame : frames) node = tree.node_for(frame, node);
      add_sample(node, std::lround(1000 * ms));
    }
    add_sample(idle, kBetweenStallsUs);
  }
  return fmt::format(
             R"({{"nodes":{},"startTime":0,"endTime":{},"samples":[{}],"timeDeltas":[{}]}})",
             tree.to_json(), end_us, fmt::join(samples, ","), fmt::join(deltas_us, ",")) +
         '\n';
}

}  // namespace looplab::watch
