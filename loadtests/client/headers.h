#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace looplab::loadtests {

// A request's headers, in order and spelt as they were given. Names match in any case.
class Headers {
 public:
  struct Header {
    std::string name;
    std::string value;
  };

  // Takes "Name: value". Throws, without quoting the value, if it is not that.
  static Header parse(std::string_view line);

  void add(Header header) { headers_.push_back(std::move(header)); }
  void set(Header header);
  void set_all(const Headers& others);  // each in place of any with its name
  void erase(std::string_view name);

  const Header* find(std::string_view name) const;
  auto begin() const { return headers_.begin(); }
  auto end() const { return headers_.end(); }

 private:
  std::vector<Header> headers_;
};

// The value of an Authorization header, for "user:password".
std::string basic_authorization(const std::string& credentials);

}  // namespace looplab::loadtests
