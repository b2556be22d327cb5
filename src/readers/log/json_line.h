#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "readers/log/log_line.h"

namespace edgewise {

// One measurement of `k6 run --out json`.
struct K6Point {
  std::string_view metric;
  UnixTime time = 0;
  double value = 0;
  bool failed = false;
};

// The rule for JSON: an object is a request if it has a time, and an HTTP method or a path with a
// status, under keys of any spelling. Otherwise its message, if it has one, is read as a line.
class JsonLineReader {
 public:
  JsonLineReader(LogClock& clock, const RequestFilter& filter);
  JsonLineReader(const JsonLineReader&) = delete;
  JsonLineReader& operator=(const JsonLineReader&) = delete;
  ~JsonLineReader();

  // Reads a line of any kind: an object, with or without text before it, or else text.
  LogLine read(std::string_view line);
  // Reads each object of a JSON array. Throws ValueError if the text is no such array.
  void read_array(std::string_view text, const std::function<void(const LogLine&)>& take);
  // Gives nothing for a line that is no point of k6's.
  std::optional<K6Point> read_k6_point(std::string_view line);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace edgewise
