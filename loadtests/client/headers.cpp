#include "loadtests/client/headers.h"

#include <openssl/evp.h>

#include <algorithm>
#include <stdexcept>

#include "common/byte_set.h"
#include "common/text.h"

namespace looplab::loadtests {

Headers::Header Headers::parse(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view name = line.substr(0, colon);
  const std::string_view value = trimmed(line.substr(colon + 1));
  if (colon == std::string_view::npos || name.empty() || !kTokenBytes.has_all_of(name) ||
      value.find_first_of(std::string_view{"\r\n\0", 3}) != std::string_view::npos) {
    throw std::runtime_error{"a header must be one line, as in -H 'Name: value'"};
  }
  if (equals_ignoring_case(name, "Transfer-Encoding")) {
    throw std::runtime_error{"leave out Transfer-Encoding; a body is sent with its length"};
  }
  return {std::string{name}, std::string{value}};
}

void Headers::set(Header header) {
  erase(header.name);
  add(std::move(header));
}

void Headers::set_all(const Headers& others) {
  for (const Header& header : others) erase(header.name);
  for (const Header& header : others) add(header);
}

void Headers::erase(std::string_view name) {
  std::erase_if(headers_,
                [&](const Header& each) { return equals_ignoring_case(each.name, name); });
}

const Headers::Header* Headers::find(std::string_view name) const {
  for (const Header& header : headers_) {
    if (equals_ignoring_case(header.name, name)) return &header;
  }
  return nullptr;
}

std::string basic_authorization(const std::string& credentials) {
  std::string encoded(4 * ((credentials.size() + 2) / 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(credentials.data()),
                  static_cast<int>(credentials.size()));
  return "Basic " + encoded;
}

}  // namespace looplab::loadtests
