#include "loadtests/load/secrets.h"

#include <openssl/evp.h>
#include <boost/json/value.hpp>
#include <boost/url/pct_string_view.hpp>

#include <algorithm>
#include <unordered_set>

#include "common/json.h"
#include "common/text.h"

namespace looplab::loadtests {
namespace {

using SecretValues = std::unordered_set<std::string>;

// Anything shorter turns up within other words by chance, and is hidden only where it stands alone.
constexpr std::size_t kShortestDistinctive = 6;
constexpr std::size_t kShortestWord = 3;

bool is_word_character(unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; }

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = std::find_if(next, text.end(), is_word_character);
    next = std::find_if_not(start, text.end(), is_word_character);
    if (start != next) words.emplace_back(start, next);
  }
  return words;
}

bool is_public(std::string_view header) {
  const std::string name = lower_case(header);
  return name == "host" || name == "user-agent" || name == "connection" ||
         name.starts_with("accept") || name.starts_with("content-") || name.starts_with("sec-");
}

std::string from_base64(std::string_view encoded) {
  std::string bytes(encoded.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(encoded.data()),
                  static_cast<int>(encoded.size()));
  return bytes.substr(0, bytes.find('\0'));
}

// Of "a=1&b=2" or a cookie's "a=1; b=2", as sent and as decoded. Any other text is one value.
void add_pairs(std::string_view text, char separator, SecretValues& values) {
  for (const std::string_view pair : split(text, separator)) {
    const std::string_view name = trimmed(pair.substr(0, pair.find('=')));
    const bool has_name = name.size() < trimmed(pair).size() && !pair.ends_with('=') &&
                          name.find_first_of(" \t\n\"'<{") == std::string_view::npos;
    const std::string value{trimmed(has_name ? pair.substr(pair.find('=') + 1) : pair)};
    values.insert(value);
    if (const auto escaped = boost::urls::make_pct_string_view(value))
      values.insert({escaped->decode(), replace_all(escaped->decode(), "+", " ")});
  }
}

// As it was spelt, as it reads, and as Node and Python print a string.
void add_string(std::string_view quoted, SecretValues& values) {
  values.emplace(quoted.substr(1, quoted.size() - 2));
  try {
    const std::string text{parse_json(quoted).as_string()};
    const std::string escaped = replace_all(text, "\\", "\\\\");
    values.insert({text, escaped, replace_all(escaped, "'", "\\'")});
  } catch (const JsonError&) {  // so the server cannot read it either
  }
}

// By its tokens and not as a tree, since a body with a mistake is the likeliest to be printed.
void add_json(std::string_view text, SecretValues& values) {
  constexpr std::string_view kPunctuation = "{}[],: \t\r\n";
  while (text.find_first_not_of(kPunctuation) != std::string_view::npos) {
    text.remove_prefix(text.find_first_not_of(kPunctuation));
    const bool is_string = text.starts_with('"');
    std::size_t end = is_string ? 1 : text.find_first_of(kPunctuation);
    while (is_string && end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    const std::string_view token = text.substr(0, is_string ? end + 1 : end);
    text.remove_prefix(token.size());
    const bool is_name =
        text.substr(std::min(text.find_first_not_of(' '), text.size())).starts_with(':');
    if (is_name || token == "true" || token == "false" || token == "null") continue;
    is_string ? add_string(token, values) : void(values.emplace(token));
  }
}

// An upload is not taken apart. Any word that it holds is a secret.
bool is_opaque(std::string_view body) {
  return body.size() > Request::kLargeBody || body.starts_with("--");
}

void add_short_parts(std::string_view form, SecretValues& values) {
  constexpr std::string_view kHeadEnd = "\r\n\r\n";
  for (auto at = form.find("form-data;"); at != std::string_view::npos;
       at = form.find("form-data;", at + 1)) {
    std::string_view part = form.substr(at, 1024);
    if (part.find(kHeadEnd) == std::string_view::npos) continue;
    part.remove_prefix(part.find(kHeadEnd) + kHeadEnd.size());
    values.emplace(part.substr(0, part.find("\r\n--")));
  }
}

SecretValues values_in(std::span<const Request> requests) {
  SecretValues values;
  for (const auto& [target, method, bytes] : requests) {
    const std::string_view body = bytes.view();
    if (target.path() != target.path_and_query)
      add_pairs(target.path_and_query.substr(target.path().size() + 1), '&', values);
    for (const auto& [name, value] : target.headers) {
      if (equals_ignoring_case(name, "Cookie")) {
        add_pairs(value, ';', values);
      } else if (!is_public(name)) {
        values.insert(value);
      }
      if (!value.starts_with("Basic ")) continue;
      const std::string credentials = from_base64(std::string_view{value}.substr(6));
      values.insert({credentials, credentials.substr(credentials.find(':') + 1)});
    }
    if (body.starts_with("--")) add_short_parts(body, values);
    if (is_opaque(body)) continue;
    const bool is_json = trimmed(body).starts_with('{') || trimmed(body).starts_with('[');
    is_json ? add_json(body, values) : add_pairs(body, '&', values);
  }
  values.erase("");
  return values;
}

void mark(std::string_view text, std::string_view secret, std::vector<bool>& is_secret) {
  for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 1)) {
    const std::size_t end = at + secret.size();
    const bool stands_alone = (at == 0 || !is_word_character(text[at - 1])) &&
                              (end == text.size() || !is_word_character(text[end]));
    if (stands_alone || secret.size() >= kShortestDistinctive)
      std::fill_n(is_secret.begin() + static_cast<std::ptrdiff_t>(at), secret.size(), true);
  }
}

}  // namespace

std::string without_secrets(std::string_view text, std::span<const Request> requests) {
  const std::vector<std::string_view> words = words_of(text);
  std::vector<bool> is_secret(text.size());
  for (const std::string& value : values_in(requests)) {
    mark(text, value, is_secret);
    for (const std::string_view word : words_of(value)) {
      if (word.size() >= kShortestWord) mark(text, word, is_secret);
      // The server may have cut it short, and so may the end of the text.
      for (const std::string_view part : words) {
        const bool may_be_cut = part.size() >= kShortestDistinctive || part.end() == text.end();
        if (may_be_cut && part.size() < word.size() && word.find(part) != std::string_view::npos)
          mark(text, part, is_secret);
      }
    }
  }
  for (const std::string_view word : words) {
    const auto holds_it = [&](const Request& each) {
      return is_opaque(each.body.view()) && each.body.view().find(word) != std::string_view::npos;
    };
    if (word.size() >= kShortestWord && std::ranges::any_of(requests, holds_it))
      mark(text, word, is_secret);
    if (word.size() >= 12 && word.find_first_of("0123456789") != std::string_view::npos)
      mark(text, word, is_secret);
  }
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_secret[i]) shown += text[i];
    if (is_secret[i] && (i == 0 || !is_secret[i - 1])) shown += "***";
  }
  return shown;
}

}  // namespace looplab::loadtests
