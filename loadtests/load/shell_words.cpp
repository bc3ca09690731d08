#include "loadtests/load/shell_words.h"

#include <fmt/format.h>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";

class Splitter {
 public:
  explicit Splitter(std::string_view script) : rest_{script} {}

  std::vector<ShellCommand> split() {
    while (!rest_.empty()) read_next();
    end_command();
    return std::move(commands_);
  }

 private:
  void read_next() {
    const bool starts_command = !word_ && command_.words.empty();
    if (skip_continuation() || (starts_command && skip("$ "))) return;
    if (starts_command && skip("#")) return read_comment();
    if (starts_command) is_for_cmd_ = trimmed(this_line()).ends_with(" ^");
    if ((!word_ && skip("#")) || (starts_command && skip("```"))) return skip_line();
    if (skip("\n") || skip(";") || skip("&&") || skip_background()) return end_command();
    if (skip(" ") || skip("\t") || skip("\r") || skip(kNoBreakSpace)) return end_word();
    if (skip("|") || skip(">") || (!word_ && skip("2>"))) {
      end_word();
      is_past_command_ = true;
      return;
    }
    if (!word_) word_ = {"", line_};
    if (skip("'")) return read_single_quoted();
    if (skip("$'")) return read_ansi_quoted();
    if (skip("\"")) return is_for_cmd_ ? read_swagger_quoted() : read_double_quoted();
    if (skip("^\"")) return read_cmd_quoted();
    for (const std::string_view quote : {"\u2018", "\u2019", "\u201c", "\u201d"}) {
      if (rest_.starts_with(quote)) fail("it has a typographic quote; write a straight one");
    }
    if (rest_.starts_with('<')) fail("it reads from < or has a <PLACEHOLDER>; write the value");
    if (!skip("\\")) refuse_expansion();
    if (!rest_.empty()) word_->text += take();
  }

  // A backslash, a caret or a backtick at the end of a line, even with spaces that nobody sees.
  bool skip_continuation() {
    const std::size_t next = rest_.find_first_not_of(" \t", 1);
    if (!starts_with_any("\\^`") || next == std::string_view::npos || rest_[next] != '\n') {
      return false;
    }
    while (take() != '\n') {
    }
    return true;
  }

  // Within a word, an ampersand is far more likely part of a query that someone did not quote.
  bool skip_background() { return !word_ && !is_past_command_ && skip("&"); }

  void read_single_quoted() {
    while (!skip("'")) word_->text += take_quoted();
  }

  void read_double_quoted() {
    for (;;) {
      // For cmd.exe, older browsers double each quote of a JSON body. A shell only joins two
      // strings.
      const bool is_json = word_->text.starts_with('{') || word_->text.starts_with('[');
      if (is_json && skip("\"\"")) {
        word_->text += '"';
        continue;
      }
      if (skip("\"")) return;
      if (skip("\\\n")) continue;
      const bool is_escaped = rest_.starts_with('\\') && starts_with_any("$`\"\\", 1);
      is_escaped ? rest_.remove_prefix(1) : refuse_expansion();
      word_->text += take_quoted();
    }
  }

  // For cmd.exe, Swagger UI doubles quotes and carets, and puts a caret before each line end.
  void read_swagger_quoted() {
    for (;;) {
      if (skip(R"(\\"")")) {
        word_->text += R"(\")";
      } else if (skip(R"("")") || skip(R"(\")")) {
        word_->text += '"';
      } else if (skip("\"")) {
        return;
      } else {
        if (rest_.starts_with("^^") || rest_.starts_with("^\n")) take();
        word_->text += take_quoted();
      }
    }
  }

  void read_comment() {
    command_.comments.push_back({std::string{trimmed(this_line())}, line_});
    skip_line();
  }

  void read_ansi_quoted() {
    constexpr std::string_view kLetters = "abefnrtv\\'\"?";
    constexpr std::string_view kMeanings = "\a\b\x1b\f\n\r\t\v\\'\"?";
    std::string& text = word_->text;
    while (!skip("'")) {
      if (!skip("\\")) {
        text += take_quoted();
      } else if (skip("x")) {
        text += static_cast<char>(take_number(16, 2));
      } else if (skip("u")) {
        text += take_utf16_escapes();
      } else if (skip("U")) {
        text += boost::locale::conv::utf_to_utf<char>(std::u32string(1, take_number(16, 8)));
      } else if (starts_with_any("01234567")) {
        text += static_cast<char>(take_number(8, 3));
      } else {
        const char letter = take_quoted();
        const std::size_t known = kLetters.find(letter);
        text += known == std::string_view::npos ? std::string{'\\', letter}
                                                : std::string{kMeanings[known]};
      }
    }
  }

  // Firefox writes an emoji as two of them.
  std::string take_utf16_escapes() {
    std::u16string units;
    do {
      units += static_cast<char16_t>(take_number(16, 4));
    } while (skip("\\u"));
    return boost::locale::conv::utf_to_utf<char>(units);
  }

  // cmd.exe takes the carets away, and then curl.exe the backslashes before quotes.
  void read_cmd_quoted() {
    std::size_t backslashes = 0;
    for (;;) {
      if (!skip("^\n")) skip("^");  // a line end is written as a caret and two of them
      const char letter = take_quoted();
      if (letter == '"') {
        word_->text.resize(word_->text.size() - (backslashes + 1) / 2);
        if (backslashes % 2 == 0) return;
      }
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      word_->text += letter;
    }
  }

  void refuse_expansion() const {
    const bool is_variable =
        rest_.size() > 1 && rest_[0] == '$' &&
        (std::isalpha(static_cast<unsigned char>(rest_[1])) != 0 || starts_with_any("_{(", 1));
    if (is_past_command_ || (!is_variable && !rest_.starts_with('`'))) return;
    fail(
        "it has a $variable or a `command`, and no shell runs this file; write the value, use "
        "single quotes, or give --requests <(envsubst <FILE)");
  }

  char32_t take_number(int base, std::size_t most_digits) {
    std::uint32_t number = 0;
    const std::string_view digits = rest_.substr(0, most_digits);
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number, base);
    if (error != std::errc{}) fail("it has a \\x or \\u without digits");
    rest_.remove_prefix(stop - digits.begin());
    return number;
  }

  char take_quoted() {
    if (rest_.empty()) throw LineError{word_->line, "a quote is never closed"};
    return take();
  }

  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    if (letter == '\n') ++line_;
    return letter;
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    for (std::size_t i = 0; i < text.size(); ++i) take();
    return true;
  }

  bool starts_with_any(std::string_view letters, std::size_t after = 0) const {
    return after < rest_.size() && letters.find(rest_[after]) != std::string_view::npos;
  }

  std::string_view this_line() const { return rest_.substr(0, rest_.find('\n')); }
  void skip_line() { rest_.remove_prefix(this_line().size()); }

  void end_word() {
    if (word_ && !is_past_command_) command_.words.push_back(std::move(*word_));
    word_.reset();
  }

  void end_command() {
    end_word();
    if (!command_.words.empty()) commands_.push_back(std::exchange(command_, {}));
    is_past_command_ = false;
  }

  [[noreturn]] void fail(std::string_view problem) const { throw LineError{line_, problem}; }

  std::string_view rest_;
  int line_ = 1;
  std::optional<Word> word_;
  ShellCommand command_;
  bool is_past_command_ = false;
  bool is_for_cmd_ = false;
  std::vector<ShellCommand> commands_;
};

}  // namespace

LineError::LineError(int line, std::string_view problem)
    : std::runtime_error{fmt::format("line {}: {}", line, problem)} {}

std::vector<ShellCommand> split_shell_commands(std::string_view script) {
  return Splitter{script}.split();
}

}  // namespace looplab::loadtests
