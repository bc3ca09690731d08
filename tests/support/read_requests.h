#pragma once

#include <fmt/format.h>

#include "server/http/error.h"
#include "server/http/request_reader.h"

namespace looplab::http {

struct Reading {
  std::string requests;  // "METHOD target body;" for each
  int refusal = 0;
};

inline Reading read_in_pieces(std::string_view bytes, std::size_t piece_size,
                              const Limits& limits) {
  BodyStore bodies{limits.max_bodies.value};
  RequestReader reader{limits, bodies};
  Reading reading;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) {
      for (std::string_view piece = bytes.substr(at, piece_size); !piece.empty();) {
        const RequestReader::Event event = reader.read(piece);
        if (event == RequestReader::Event::head) reader.limit_body(SIZE_MAX, false);
        if (event != RequestReader::Event::complete) continue;
        const Request& request = reader.request();
        reading.requests +=
            fmt::format("{} {} {};", request.method, request.target, request.body.joined());
        if (!request.keep_alive) return reading;
        reader.next();
      }
    }
  } catch (const Error& error) {
    reading.refusal = error.status;
  }
  return reading;
}

}  // namespace looplab::http
