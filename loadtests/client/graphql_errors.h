#pragma once

#include <string>
#include <string_view>

namespace looplab::loadtests {

// Looks for a reply's own `errors`, with an error in it, as its JSON goes by. A field of that name
// within `data` does not count. In a batch, any one result's does.
class GraphqlErrorFinder {
 public:
  bool add(std::string_view json) {
    for (const char each : json) is_in_string_ ? take_in_string(each) : take(each);
    return has_found_;
  }

 private:
  void take_in_string(char each) {
    is_in_string_ = is_escaped_ || each != '"';
    is_escaped_ = !is_escaped_ && each == '\\';
    if (is_in_string_ && recent_.size() <= kStart.size()) recent_ += each;
  }

  void take(char each) {
    if (each == ' ' || each == '\n' || each == '\r' || each == '\t') return;
    has_found_ |= objects_ == 1 && recent_ == kStart && each != ']';
    objects_ += each == '{' ? 1 : each == '}' ? -1 : 0;
    is_in_string_ = each == '"';
    if (is_in_string_) recent_.clear();
    if (!is_in_string_ && recent_.size() <= kStart.size()) recent_ += each;
  }

  static constexpr std::string_view kStart = "errors:[";

  std::string recent_;  // the last string, and the punctuation since
  int objects_ = 0;     // that are open
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool has_found_ = false;
};

}  // namespace looplab::loadtests
