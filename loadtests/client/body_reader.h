#pragma once

#include <zlib.h>

#include <string>

#include "loadtests/client/graphql_errors.h"
#include "loadtests/client/reply.h"
#include "loadtests/client/request.h"

namespace looplab::loadtests {

// Fills in a reply's `has_text`, `has_graphql_errors` and `excerpt` as its body goes by, in
// constant memory.
class BodyReader {
 public:
  static bool can_decode(std::string_view content_encoding);

  BodyReader(const Message& message, Reply& reply);
  ~BodyReader() { inflateEnd(&inflater_); }
  BodyReader(const BodyReader&) = delete;
  BodyReader& operator=(const BodyReader&) = delete;

  void add(std::string_view bytes);

 private:
  bool wants_more() const;
  void add_decoded(std::string_view text);

  const Message& message_;
  Reply& reply_;
  z_stream inflater_{};
  GraphqlErrorFinder errors_;
  std::string window_;  // the end of the last piece, where the text may have begun
};

}  // namespace looplab::loadtests
