#include "io/json_text.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/timestamps.h"
#include "model/errors.h"

namespace edgewise {
namespace {

// The limits guard the JSON library: its values take ten times the memory of their text, it copies
// them by recursion, and it searches an object's keys one by one.
void check_json_size(std::string_view text) {
  constexpr std::size_t deepest = 64;
  constexpr std::size_t most_keys = 2000;
  constexpr std::size_t most_values = 10'000'000;
  std::vector<std::size_t> keys{0};  // of each value that is open
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string || c == '"') {
      in_string = in_string != (c == '"');
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      keys.push_back(0);
      ++values;
    } else if ((c == ']' || c == '}') && keys.size() > 1) {
      keys.pop_back();
    } else {
      keys.back() += c == ':' ? 1 : 0;
      values += c == ',' ? 1 : 0;
    }
    if (keys.size() > deepest + 1 || keys.back() > most_keys || values > most_values) {
      throw ValueError(fmt::format("past the limit of {} levels, {} keys an object or {} values",
                                   deepest, most_keys, most_values));
    }
  }
}

}  // namespace

bool starts_as_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && text[first] == '{';
}

std::string compact_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text) {
  check_json_size(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    // The library's message quotes the text, which may hold a secret.
    throw ValueError(fmt::format("not JSON, at byte {}; give one whole JSON value", error.byte));
  } catch (const Json::out_of_range&) {
    throw ValueError("a number in it is too large");
  }
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json window_to_json(const History& history, const Window& window) {
  return {{"start", format_timestamp(history.start + window.start)},
          {"end", format_timestamp(history.start + window.end)}};
}

}  // namespace edgewise
