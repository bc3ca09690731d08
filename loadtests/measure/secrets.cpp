#include "loadtests/measure/secrets.h"

#include <openssl/evp.h>
#include <boost/url/pct_string_view.hpp>

#include <algorithm>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

bool is_word_character(unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; }

bool is_public(std::string_view header) {
  const std::string name = lower_case(header);
  return name == "host" || name == "user-agent" || name == "connection" ||
         name.starts_with("accept") || name.starts_with("content-") || name.starts_with("sec-");
}

std::string from_base64(std::string_view encoded) {
  std::string bytes(encoded.size(), ' ');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(encoded.data()),
                  static_cast<int>(encoded.size()));
  return bytes;
}

bool looks_like_a_token(std::string_view word) {
  return word.size() >= 12 && word.find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace

void Secrets::add(const Request& request) {
  const Target& target = request.target;
  for (const std::string& part :
       {target.path_and_query.substr(target.path().size()), request.body}) {
    text_.append(part).append(" ");
    if (const auto escaped = boost::urls::make_pct_string_view(part))
      text_ += escaped->decode() + ' ';
  }
  for (const auto& [name, value] : target.headers) {
    if (!is_public(name)) text_.append(value).append(" ");
    if (value.starts_with("Basic ")) text_ += from_base64(std::string_view{value}.substr(6)) + ' ';
  }
}

std::string Secrets::hidden_in(std::string_view text, std::size_t shortest) const {
  std::string shown;
  for (const auto* next = text.begin(); next != text.end();) {
    const std::string_view word{
        next, std::max(std::find_if_not(next, text.end(), is_word_character), next + 1)};
    const bool is_candidate = is_word_character(*next) && word.size() >= shortest;
    shown += is_candidate && (looks_like_a_token(word) || is_value(word)) ? "***" : word;
    next = word.end();
  }
  return shown;
}

// Whether `word` stands among the secrets other than as the name of a field.
bool Secrets::is_value(std::string_view word) const {
  for (auto at = text_.find(word); at != std::string::npos; at = text_.find(word, at + 1)) {
    const std::string_view after = std::string_view{text_}.substr(at + word.size());
    const bool is_name =
        after.starts_with("\":") || (after.starts_with('=') && is_word_character(after[1]));
    const bool is_whole =
        (at == 0 || !is_word_character(text_[at - 1])) && !is_word_character(after.front());
    // A long word counts even as a part, since an excerpt may have cut it short.
    if (!is_name && (is_whole || word.size() >= 6)) return true;
  }
  return false;
}

}  // namespace looplab::loadtests
