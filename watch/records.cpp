#include "watch/records.h"

#include <boost/json/value.hpp>
#include <boost/json/value_to.hpp>

#include <map>

#include "common/json.h"

namespace looplab::watch {
namespace {

namespace json = boost::json;
using json::value_to;

template <class T>
T field(const json::value& object, std::string_view key) {
  const json::value* found = object.as_object().if_contains(key);
  return found ? value_to<T>(*found) : T{};
}

Frame frame_in(const json::value& row) {
  const auto number = [&](std::size_t i) {
    return i < row.as_array().size() ? value_to<int>(row.at(i)) : 0;
  };
  return {value_to<std::string>(row.at(0)),
          value_to<std::string>(row.at(1)),
          number(2),
          number(3),
          number(4),
          number(5),
          number(6),
          number(7)};
}

Stack frames_in(const json::value& rows) {
  Stack frames;
  for (const json::value& row : rows.as_array()) frames.push_back(frame_in(row));
  return frames;
}

Request request_in(const json::value& row) {
  const auto text = [&](std::size_t i) { return value_to<std::string>(row.at(i)); };
  return {text(0), text(1), text(2), text(3)};
}

std::vector<Request> owners_in(const json::value& record) {
  const json::value* request = record.as_object().if_contains("request");
  if (!request || request->is_null()) return {};
  return {request_in(*request)};
}

PoolRecord pool_in(const json::value& record) {
  PoolRecord pool{field<std::string>(record, "name"), field<std::uint64_t>(record, "threads"),
                  field<double>(record, "at_ms"), field<double>(record, "full_ms")};
  for (const json::value& job : record.at("jobs").as_array())
    pool.jobs.push_back(
        {field<double>(job, "held_ms"), frames_in(job.at("frames")), owners_in(job)});
  return pool;
}

Profile profile_in(const json::value& record) {
  constexpr std::size_t kDeepest = 1000;
  const Stack functions = frames_in(record.at("functions"));
  std::map<int, const json::value*> calls;
  std::map<int, int> callers;
  for (const json::value& call : record.at("calls").as_array()) {
    const int id = value_to<int>(call.at(0));
    calls[id] = &call;
    for (const json::value& callee : call.at(2).as_array()) callers[value_to<int>(callee)] = id;
  }
  Profile profile{field<double>(record, "until_ms")};
  for (auto [at_ms, id] : field<std::vector<std::pair<double, int>>>(record, "samples")) {
    Sample& sample = profile.samples.emplace_back(Sample{at_ms});
    sample.lines = value_to<decltype(sample.lines)>(calls.at(id)->at(3));
    for (; callers.contains(id) && sample.stack.size() < kDeepest; id = callers.at(id))
      sample.stack.push_back(functions.at(value_to<std::size_t>(calls.at(id)->at(1))));
  }
  return profile;
}

}  // namespace

Record parse_record(std::string_view line) {
  using Text = std::string;
  const json::value record = parse_json(line);
  const auto part = [&](std::string_view key) { return record.as_object().if_contains(key); };
  if (const json::value* it = part("milestone"))
    return Milestone{field<Text>(*it, "name"), field<double>(*it, "at_ms"),
                     field<int>(*it, "status")};
  if (const json::value* it = part("stall")) {
    return StallRecord{field<double>(*it, "turn"), field<double>(*it, "at_ms"),
                       field<double>(*it, "length_ms"), field<bool>(*it, "has_ended"),
                       field<double>(*it, "heap_share")};
  }
  if (const json::value* it = part("capture")) {
    return Capture{field<double>(*it, "at_ms"),
                   field<double>(*it, "late_ms"),
                   field<Text>(*it, "task"),
                   frames_in(it->at("frames")),
                   field<double>(*it, "cpu_ms"),
                   field<bool>(*it, "is_of_other_thread"),
                   owners_in(*it)};
  }
  if (const json::value* it = part("profile")) return profile_in(*it);
  if (const json::value* it = part("script")) {
    return Script{field<Text>(*it, "url"), field<Text>(*it, "text"), field<Text>(*it, "map"),
                  field<std::vector<Text>>(*it, "hosts"), field<bool>(*it, "is_as_on_disk")};
  }
  if (const json::value* it = part("owners")) {
    Owners owners{field<double>(*it, "capture_ms")};
    for (const json::value& row : it->at("requests").as_array())
      owners.requests.push_back(request_in(row));
    return owners;
  }
  if (const json::value* it = part("route")) return Route{request_in(*it)};
  if (const json::value* it = part("served")) return Served{request_in(*it)};
  if (const json::value* it = part("loop")) return LoopThread{field<int>(*it, "thread")};
  if (const json::value* it = part("pool")) return pool_in(*it);
  return Hello{value_to<int>(record.at("version")), field<Text>(record, "key"),
               field<Text>(record, "language")};
}

}  // namespace looplab::watch
