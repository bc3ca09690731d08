#include "watch/agents/node/javascript.h"

#include <algorithm>

#include "common/text.h"

namespace looplab::watch::node {
namespace {

constexpr std::size_t kLongestFunction = 1 << 20;
constexpr int kDeepestNesting = 200;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

// Whether it begins with a quantifier whose count is not fixed.
bool repeats(std::string_view pattern) {
  return pattern.starts_with('+') || pattern.starts_with('*') ||
         (pattern.starts_with('{') && pattern.find(',') < pattern.find('}'));
}

// Walks through code once, and blanks whatever is not the outer function's own.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : code_{text.substr(0, kLongestFunction)} {}

  std::string read_top_level() {
    while (at_ < code_.size()) read_piece();
    return code_;
  }

  // Past its name, its parameters and any types, and then through its body.
  std::string read_function() {
    while (at_ < code_.size() && code_[at_] != '{' && !rest().starts_with("=>"))
      code_[at_] == '(' ? read_brackets() : void(++at_);
    read_body();
    return code_.substr(0, at_);
  }

 private:
  std::string_view rest() const {
    return std::string_view{code_}.substr(std::min(at_, code_.size()));
  }
  std::string_view before() const { return trimmed(std::string_view{code_}.substr(0, at_)); }
  void skip_space() { at_ = std::min(code_.find_first_not_of(" \t\r\n", at_), code_.size()); }

  void blank_from(std::size_t start) {
    at_ = std::min(at_, code_.size());
    std::fill(code_.data() + start, code_.data() + at_, ' ');
  }

  void read_body() {
    if (rest().starts_with("=>")) at_ += 2;
    skip_space();
    if (rest().starts_with('{')) return read_brackets();
    while (at_ < code_.size() && rest().find_first_of(",;)]}") != 0 && !is_at_end_of_statement())
      read_piece();
  }

  bool is_at_end_of_statement() const {
    if (code_[at_] != '\n' || before().find_last_of("+-*/&|?:=<>.") == before().size() - 1)
      return false;
    return trimmed(rest()).find_first_of(".?:+-*&|") != 0;
  }

  void read_brackets() {
    ++at_;
    if (++depth_ > kDeepestNesting) at_ = code_.size();
    while (at_ < code_.size() && code_[at_] != ')' && code_[at_] != ']' && code_[at_] != '}')
      read_piece();
    --depth_;
    at_ = std::min(at_ + 1, code_.size());
  }

  void read_piece() {
    const std::size_t start = at_;
    const char letter = code_[at_];
    if (rest().starts_with("//") || rest().starts_with("/*")) {
      const bool is_line = rest().starts_with("//");
      at_ = std::min(code_.find(is_line ? "\n" : "*/", at_ + 2), code_.size()) + (is_line ? 0 : 2);
      blank_from(start);
    } else if (letter == '"' || letter == '\'' || letter == '`' ||
               (letter == '/' && expects_value())) {
      read_literal(letter);
    } else if (rest().starts_with("=>")) {
      read_inner_function();
    } else if (letter == '(') {
      const bool is_statement = is_one_of(
          last_name_in(before()), {"if", "for", "await", "while", "switch", "catch", "with"});
      read_brackets();
      if (!is_statement && trimmed(rest().substr(0, 80)).starts_with('{')) read_inner_function();
    } else {
      letter == '[' || letter == '{' ? read_brackets() : void(++at_);
    }
  }

  void read_inner_function() {
    const std::size_t start = at_;
    if (++depth_ > kDeepestNesting) at_ = code_.size();
    read_body();
    --depth_;
    blank_from(start);
    if (start < at_) code_[at_ - 1] = '0';  // a value, after which a slash divides
  }

  bool expects_value() const {
    const std::string_view text = before();
    if (text.empty() || is_one_of(last_name_in(text), {"return", "typeof", "case"})) return true;
    return !is_name_character(text.back()) && text.back() != ')' && text.back() != ']' &&
           text.back() != '<';
  }

  // Only a template may span lines, and the code in its holes stays.
  void read_literal(char quote) {
    std::size_t start = at_++;
    for (bool is_in_class = false; at_ < code_.size() && (code_[at_] != quote || is_in_class);) {
      if (code_[at_] == '\n' && quote != '`') break;
      if (quote == '/' && (code_[at_] == '[' || code_[at_] == ']')) is_in_class = code_[at_] == '[';
      if (quote == '`' && rest().starts_with("${")) {
        ++at_;
        blank_from(start);
        read_brackets();
        start = at_;
      } else {
        at_ += code_[at_] == '\\' ? 2 : 1;
      }
    }
    ++at_;
    blank_from(start);
    code_[at_ - 1] = '0';
  }

  std::string code_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

bool is_name_character(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

std::string_view first_name_in(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

std::string_view last_name_in(std::string_view text) {
  return {std::find_if_not(text.rbegin(), text.rend(), is_name_character).base(), text.end()};
}

std::string own_code_of(std::string_view text, bool is_top_level) {
  Scanner scanner{text};
  return is_top_level ? scanner.read_top_level() : scanner.read_function();
}

std::vector<std::size_t> find_calls(std::string_view code, const std::vector<std::string>& names) {
  std::vector<std::size_t> offsets;
  for (std::string_view name : names) {
    const bool is_suffix = name.starts_with('*');
    name.remove_prefix(is_suffix ? 1 : 0);
    for (auto at = code.find(name); !name.empty() && at != std::string_view::npos;
         at = code.find(name, at + 1)) {
      const bool starts_name =
          is_suffix || at == 0 || !is_name_character(code[at - 1]) || name[0] == '.';
      if (starts_name && first_name_in(code.substr(at + name.size())).empty())
        offsets.push_back(at);
    }
  }
  return offsets;
}

bool has_nested_repeat(std::string_view pattern) {
  std::vector<bool> groups{false};  // whether each open one holds a repeat
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char letter = pattern[i];
    if (letter == '\\') ++i;
    if (letter == '[') {
      for (++i; i < pattern.size() && pattern[i] != ']';) i += pattern[i] == '\\' ? 2 : 1;
    }
    if (letter == '(') groups.push_back(false);
    if (i < pattern.size() && repeats(pattern.substr(i))) groups.back() = true;
    if (letter != ')' || groups.size() == 1) continue;
    const bool is_ambiguous = groups.back();
    groups.pop_back();
    if (is_ambiguous && repeats(pattern.substr(i + 1))) return true;
    groups.back() = groups.back() || is_ambiguous;
  }
  return false;
}

}  // namespace looplab::watch::node
