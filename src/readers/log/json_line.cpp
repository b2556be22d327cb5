#include "readers/log/json_line.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <unordered_map>

#include "model/errors.h"
#include "readers/table/headings.h"

namespace edgewise {

// What a key's value may be. The three kinds of time are in order of preference.
enum class KeyRole : std::uint8_t {
  start_time,
  time,
  other_time,
  method,
  request_line,
  target,
  status,
  message,
  logger,
  count,
  sample_interval,
  detail,  // of a single request, such as its client
  referrer,
  headers,
  other
};

namespace {

namespace dom = simdjson::dom;

constexpr std::size_t longest_json_line = 1 << 20;
constexpr std::size_t deepest_json_line = 64;
constexpr int most_wrappings = 3;
constexpr double most_requests_a_line = 1e9;

KeyRole role_of_key(std::string_view name) {
  const std::string key = heading_key(name);
  const auto has = [&](std::string_view part) { return key.find(part) != std::string::npos; };
  static const std::vector<std::pair<KeyRole, std::vector<std::string_view>>> exact = {
      {KeyRole::time, {"time", "ts", "t", "timestamp", "datetime", "date", "msec", "timeiso8601"}},
      {KeyRole::request_line, {"request", "req", "httprequest", "requestline"}},
      {KeyRole::message, {"log", "message", "msg", "textpayload", "line"}},
      {KeyRole::logger, {"logger"}},
      {KeyRole::sample_interval, {"sampleinterval"}},
      {KeyRole::start_time,
       {"start", "starttime", "startutc", "startlocal", "startedat", "starttimestamp", "timestart",
        "edgestarttimestamp"}}};
  for (const auto& [role, keys] : exact) {
    if (std::ranges::find(keys, key) != keys.end()) {
      return role;
    }
  }
  if (has("refer")) {
    return KeyRole::referrer;
  }
  if (has("header")) {
    return KeyRole::headers;
  }
  if (key.starts_with("requeststart") || key.starts_with("reqstart")) {
    return KeyRole::start_time;
  }
  if (has("time") || key.ends_with("date")) {
    return KeyRole::other_time;
  }
  if (key.ends_with("method") || key.ends_with("verb")) {
    return KeyRole::method;
  }
  if (!has("upstream") && (key.ends_with("uri") || key.ends_with("url") || key.ends_with("path") ||
                           key.ends_with("uristem"))) {
    return KeyRole::target;
  }
  if (key.ends_with("status") || key.ends_with("code")) {
    return KeyRole::status;
  }
  const HeadingWords words(name);
  if (std::ranges::any_of(
          std::array{"ip", "addr", "address", "client", "remote", "agent", "duration"},
          [&](const char* word) { return words.has(word); })) {
    return KeyRole::detail;
  }
  const bool counts =
      key == "value" || std::ranges::any_of(std::array{"count", "requests", "hits", "rps"},
                                            [&](const char* word) { return words.has(word); });
  return counts ? KeyRole::count : KeyRole::other;
}

std::string_view text_of(simdjson::simdjson_result<dom::element> value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

std::string_view text_of(dom::element value) {
  return value.is_string() ? value.get_string().value_unsafe() : std::string_view();
}

bool is_http_status(dom::element value) {
  const double number = value.is_number() ? value.get_double().value_unsafe() : 0;
  const std::string_view text = text_of(value);
  return (number >= 100 && number < 600) || (text.size() == 3 && text >= "100" && text < "600");
}

// What an object and those inside it hold of a request.
struct RequestParts {
  std::optional<WrittenTime> time;
  int time_rank = 1000;  // the least wins
  bool has_method = false;
  bool has_status = false;
  bool has_status_key = false;  // Envoy writes 0 where the client went away
  double weight = 1;
  bool has_count = false;
  bool has_detail = false;
  bool is_something_else = false;
  bool has_wanted_text = false;
  std::string_view target;
  std::string_view message;
};

}  // namespace

class JsonLineReader::Parser {
 public:
  Parser(LogClock& clock, const RequestFilter& filter) : clock_(&clock), filter_(&filter) {}

  LogLine read(std::string_view line, int wrappings) {
    const std::size_t last = line.find_last_not_of(" \t\r\n");
    const std::size_t brace = last != std::string_view::npos && line[last] == '}'
                                  ? line.find('{')
                                  : std::string_view::npos;
    if (brace == std::string_view::npos) {
      return read_text_line(line, *clock_, *filter_);
    }
    const auto object = parse_object(line.substr(brace));
    if (!object) {
      return read_text_line(line, *clock_, *filter_);
    }
    LogLine read = read_object(*object, wrappings);
    // The text before the object is a runtime's time, or a line that ends with some JSON.
    if (brace > 0 && (!read.is_request || !read.time || read.time->is_local)) {
      const LogLine before = read_text_line(line.substr(0, brace), *clock_, *filter_);
      read = before.is_request ? before : with_time_of(before.time, read);
    }
    return read;
  }

  void read_array(std::string_view text, const std::function<void(const LogLine&)>& take) {
    dom::parser whole;
    dom::array entries;
    if (whole.allocate(text.size(), deepest_json_line) != simdjson::SUCCESS ||
        whole.parse(text.data(), text.size()).get(entries) != simdjson::SUCCESS) {
      throw ValueError("not a whole JSON array of at most 64 levels; give one, or JSON Lines");
    }
    for (const dom::element entry : entries) {
      take(entry.is_object() ? read_object(entry.get_object().value_unsafe(), 0) : LogLine());
    }
  }

  std::optional<K6Point> read_k6_point(std::string_view line) {
    const auto object = parse_object(line);
    if (!object || text_of((*object)["type"]) != "Point") {
      return std::nullopt;
    }
    auto data = (*object)["data"];
    const auto time = clock_->read_date(text_of(data["time"]));
    K6Point point{.metric = text_of((*object)["metric"])};
    if (!time || data["value"].get(point.value) != simdjson::SUCCESS) {
      return std::nullopt;
    }
    const std::string_view status = text_of(data["tags"]["status"]);
    point.time = time->time;
    point.failed = status == "0" || status >= "400";
    return point;
  }

 private:
  std::optional<dom::object> parse_object(std::string_view text) {
    if (text.size() > longest_json_line ||
        (parser_.capacity() == 0 &&
         parser_.allocate(longest_json_line, deepest_json_line) != simdjson::SUCCESS)) {
      return std::nullopt;
    }
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    dom::object object;
    const bool is_object =
        parser_.parse(padded_.data(), text.size(), false).get(object) == simdjson::SUCCESS;
    return is_object ? std::optional(object) : std::nullopt;
  }

  static LogLine with_time_of(const std::optional<WrittenTime>& wrapping, LogLine line) {
    if (wrapping && (!line.time || (line.time->is_local && !wrapping->is_local))) {
      line.time = wrapping;
    }
    return line;
  }

  LogLine read_object(dom::object object, int wrappings) {
    // k6 writes a line for each of a request's many measurements.
    const std::string_view k6_metric = text_of(object["metric"]);
    const std::string_view k6_type = k6_metric.empty() ? "" : text_of(object["type"]);
    if (k6_type == "Metric" || (k6_type == "Point" && k6_metric != "http_reqs")) {
      return {.is_expected = true};
    }
    RequestParts parts;
    gather(object, 0, parts);
    if (k6_type == "Point") {
      return {
          .time = parts.time, .is_request = true, .is_wanted = is_wanted_k6_point(object, parts)};
    }
    const bool is_request = parts.has_method || (!parts.target.empty() && parts.has_status);
    if (is_request && !parts.is_something_else) {
      const bool is_wanted =
          filter_->takes_all() ||
          (filter_->is_a_path() ? filter_->takes_path_of(parts.target) : parts.has_wanted_text);
      // Traefik numbers its requests with a RequestCount, so a count alone does not make a sum.
      const bool is_one_request =
          parts.has_detail || (parts.time && std::fmod(parts.time->time, 1) != 0);
      return {.time = parts.time,
              .is_request = true,
              .is_wanted = is_wanted,
              .status = parts.has_status_key ? LogLine::Status::present : LogLine::Status::absent,
              .is_a_sum = parts.has_count && !is_one_request,
              .weight = parts.weight};
    }
    if (parts.message.empty() || parts.is_something_else || wrappings == most_wrappings) {
      return {.time = parts.time};
    }
    // The message is copied, since parsing it overwrites this object.
    return with_time_of(parts.time, read(std::string(parts.message), wrappings + 1));
  }

  bool is_wanted_k6_point(dom::object point, const RequestParts& parts) const {
    bool is_wanted = filter_->takes_all() || filter_->is_exactly(text_of(point["metric"])) ||
                     (filter_->is_a_path() && filter_->takes_path_of(parts.target));
    if (dom::object tags; point["data"]["tags"].get(tags) == simdjson::SUCCESS) {
      for (const auto& [key, value] : tags) {
        is_wanted = is_wanted || filter_->is_exactly(text_of(value));
      }
    }
    return is_wanted;
  }

  void gather(dom::object object, int depth, RequestParts& parts) {
    bool has_method = false;
    std::string_view target;
    for (const auto& [key, value] : object) {
      const KeyRole role = role_of(key);
      const std::string_view text = text_of(value);
      if (role == KeyRole::headers || value.is_array()) {
        look_for_wanted_text(role, value, parts);
      } else if (value.is_object()) {
        gather(value.get_object().value_unsafe(), depth + 1, parts);
      } else {
        look_for_wanted_text(role, value, parts);
        take_value(role, value, depth, parts);
        const std::size_t space =
            role == KeyRole::request_line ? text.find(' ') : std::string_view::npos;
        const bool is_method = (role == KeyRole::method || role == KeyRole::request_line) &&
                               is_http_method(text.substr(0, space));
        has_method = has_method || is_method;
        if (is_method && space != std::string_view::npos) {
          target = text.substr(space + 1, text.find(' ', space + 1) - space - 1);
        } else if (role == KeyRole::target && target.empty() && is_request_target(text)) {
          target = text;
        }
      }
    }
    // The target beside the method is the request's; one elsewhere may be a route's or a service's.
    if (!target.empty() && (parts.target.empty() || (has_method && !parts.has_method))) {
      parts.target = target;
    }
    parts.has_method = parts.has_method || has_method;
  }

  void take_value(KeyRole role, dom::element value, int depth, RequestParts& parts) {
    const std::string_view text = text_of(value);
    const int rank = 3 * depth + static_cast<int>(role);
    if (role <= KeyRole::other_time && rank < parts.time_rank) {
      const auto time = value.is_number() ? as_unix_time(value.get_double().value_unsafe())
                                          : clock_->read_date_or_unix_time(text);
      parts.time = time ? time : parts.time;
      parts.time_rank = time ? rank : parts.time_rank;
    } else if (role == KeyRole::status) {
      parts.has_status = parts.has_status || is_http_status(value);
      parts.has_status_key = true;
    } else if (role == KeyRole::message && parts.message.empty()) {
      parts.message = text;
    } else if (role == KeyRole::logger) {
      // Caddy's error and debug lines repeat a request.
      parts.is_something_else |=
          text.starts_with("http.log.error") || text.starts_with("http.handlers");
    } else if (role == KeyRole::count) {
      parts.has_count |= depth == 0 && value.is_number() && value.get_double().value_unsafe() != 1;
    } else if (role == KeyRole::sample_interval && value.is_number()) {
      parts.weight = std::clamp(value.get_double().value_unsafe(), 1.0, most_requests_a_line);
    } else if (role == KeyRole::detail) {
      parts.has_detail = true;
    }
  }

  void look_for_wanted_text(KeyRole role, dom::element value, RequestParts& parts) {
    if (filter_->takes_all() || filter_->is_a_path() || role == KeyRole::referrer) {
      return;
    }
    if (value.is_object()) {
      const dom::object object = value.get_object().value_unsafe();
      for (const auto& [key, inner] : object) {
        look_for_wanted_text(role_of(key), inner, parts);
      }
    } else if (value.is_array()) {
      const dom::array array = value.get_array().value_unsafe();
      for (const dom::element inner : array) {
        look_for_wanted_text(role, inner, parts);
      }
    }
    parts.has_wanted_text = parts.has_wanted_text || filter_->is_in("", text_of(value));
  }

  // A log has the same few keys on every line.
  KeyRole role_of(std::string_view key) {
    constexpr std::size_t most_remembered = 10'000;
    constexpr std::size_t longest_key = 100;
    key_.assign(key.substr(0, longest_key));
    if (const auto known = roles_.find(key_); known != roles_.end()) {
      return known->second;
    }
    if (roles_.size() == most_remembered) {
      roles_.clear();
    }
    return roles_[key_] = role_of_key(key_);
  }

  LogClock* clock_;
  const RequestFilter* filter_;
  dom::parser parser_;
  std::string padded_;
  std::string key_;
  std::unordered_map<std::string, KeyRole> roles_;
};

JsonLineReader::JsonLineReader(LogClock& clock, const RequestFilter& filter)
    : parser_(std::make_unique<Parser>(clock, filter)) {}

JsonLineReader::~JsonLineReader() = default;

LogLine JsonLineReader::read(std::string_view line) {
  return parser_->read(line, 0);
}

void JsonLineReader::read_array(std::string_view text,
                                const std::function<void(const LogLine&)>& take) {
  parser_->read_array(text, take);
}

std::optional<K6Point> JsonLineReader::read_k6_point(std::string_view line) {
  return parser_->read_k6_point(line);
}

}  // namespace edgewise
