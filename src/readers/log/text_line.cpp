#include <algorithm>
#include <array>
#include <cstring>

#include "readers/log/log_line.h"

namespace edgewise {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_a_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_a_capital(char c) {
  return c >= 'A' && c <= 'Z';
}

bool separates_fields(char c) {
  return c == ' ' || c == '\t' || c == '"' || c == '\'' || c == '=' || c == '|' || c == '\r' ||
         c == '\n';
}

// Takes the next field from the front of `text`. It is empty at the end.
std::string_view take_field(std::string_view& text) {
  const auto* const start = std::ranges::find_if_not(text, separates_fields);
  const auto* const end = std::find_if(start, text.end(), separates_fields);
  text = {end, text.end()};
  return {start, end};
}

template <typename Test>
std::string_view first_field(std::string_view text, Test test) {
  std::string_view field = take_field(text);
  while (!field.empty() && !test(field)) {
    field = take_field(text);
  }
  return field;
}

bool is_a_status(std::string_view field) {
  return field.size() == 3 && field[0] >= '1' && field[0] <= '5' &&
         std::ranges::all_of(field, is_a_digit);
}

// Where the method is. Most logs quote it straight after the time, and that is the quickest to
// find.
std::size_t find_method(std::string_view line) {
  if (const std::size_t quote = line.find("] \""); quote != nowhere) {
    const std::string_view rest = line.substr(quote + 3);
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_a_capital));
    if (!word.empty() && rest.substr(word.size()).starts_with(" /")) {
      return quote + 3;
    }
  }
  const std::string_view method = first_field(line, is_http_method);
  return method.empty() ? nowhere : method.data() - line.data();
}

// As rfind, which goes byte by byte and is several times slower.
std::size_t find_last(std::string_view text, char c) {
  const void* found = text.empty() ? nullptr : memrchr(text.data(), c, text.size());
  return found == nullptr ? nowhere : static_cast<const char*>(found) - text.data();
}

std::optional<WrittenTime> last_time_in_brackets(std::string_view text, LogClock& clock) {
  constexpr int most_brackets = 8;
  for (int bracket = 0; bracket < most_brackets; ++bracket) {
    const std::size_t close = find_last(text, ']');
    const std::size_t open = close == nowhere ? nowhere : find_last(text.substr(0, close), '[');
    if (open == nowhere) {
      break;
    }
    if (const auto time = clock.read_date(text.substr(open + 1, close - open - 1))) {
      return time;
    }
    text = text.substr(0, open);
  }
  return std::nullopt;
}

// The first that starts with its year. The time of day, and an offset, may be the next fields.
std::optional<WrittenTime> first_time_in_fields(std::string_view text, LogClock& clock) {
  const std::string_view date = first_field(text, [](std::string_view field) {
    return field.size() >= 10 && std::ranges::all_of(field.substr(0, 4), is_a_digit) &&
           (field[4] == '-' || field[4] == '/') && field[7] == field[4];
  });
  if (date.empty()) {
    return clock.read_date_or_unix_time(take_field(text));
  }
  if (date.size() > 10) {
    return clock.read_date(date);
  }
  text = {date.end(), text.end()};
  text.remove_prefix(text.starts_with(" - ") ? 2 : 0);
  std::string stamp = std::string(date).append(" ").append(take_field(text));
  const std::string_view offset = take_field(text);
  if (offset.size() >= 5 && (offset[0] == '+' || offset[0] == '-') && is_a_digit(offset[1])) {
    stamp.append(" ").append(offset);
  }
  return clock.read_date(stamp);
}

// A time with an offset is better than a local one, and a container's runtime puts one first.
std::optional<WrittenTime> time_of_line(std::string_view line, std::size_t method,
                                        LogClock& clock) {
  const auto bracketed = last_time_in_brackets(line.substr(0, method), clock);
  if (bracketed && !bracketed->is_local) {
    return bracketed;
  }
  const auto plain = first_time_in_fields(bracketed ? line.substr(0, method) : line, clock);
  if (plain && (!bracketed || !plain->is_local)) {
    return plain;
  }
  return bracketed || method == nowhere ? bracketed : last_time_in_brackets(line, clock);
}

// A target keeps its query, whose = signs do not separate fields.
std::string_view target_of(std::string_view line, std::size_t method) {
  std::string_view target = first_field(line.substr(method), is_request_target);
  target = target.empty() ? first_field(line, is_request_target) : target;
  const std::string_view rest(target.begin(), line.end());
  return rest.substr(0, rest.find_first_of(" \t\"\r\n"));
}

// In the combined format, the Referer is the quoted field after the status and the size. Empty if
// the line is in another format. `target` is a part of `line`.
std::string_view combined_referrer(std::string_view line, std::string_view target) {
  if (line.empty() || target.empty()) {
    return {};
  }
  std::string_view rest(target.end(), line.end());
  rest.remove_prefix(std::min(rest.find('"'), rest.size()));
  const bool has_status = is_a_status(take_field(rest));
  take_field(rest);
  return has_status && rest.starts_with(" \"") ? take_field(rest) : std::string_view();
}

}  // namespace

bool is_http_method(std::string_view word) {
  constexpr auto methods = std::to_array<std::string_view>(
      {"GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS", "PATCH", "CONNECT", "TRACE", "PROPFIND",
       "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH", "PURGE"});
  return !word.empty() && is_a_capital(word[0]) &&
         std::ranges::find(methods, word) != methods.end();
}

bool holds_an_http_method(std::string_view line) {
  return find_method(line) != nowhere;
}

bool is_request_target(std::string_view word) {
  constexpr std::size_t longest_scheme = 8;  // https://
  return word.starts_with('/') || word.substr(0, longest_scheme).find("://") != nowhere;
}

bool RequestFilter::takes_path_of(std::string_view target) const {
  if (!target.starts_with('/') && is_request_target(target)) {
    const std::size_t path = target.find('/', target.find("://") + 3);
    target = path == nowhere ? "/" : target.substr(path);
  }
  const std::size_t query = target.find('?');
  for (std::size_t at = target.find(wanted_); at != nowhere && at < query;
       at = target.find(wanted_, at + 1)) {
    const std::string_view rest = target.substr(at + wanted_.size());
    // /index takes /index.php, but /cart does not take /images/cart.png.
    if (wanted_.ends_with('/') || rest.empty() || rest.find_first_of("/?&#;") == 0 ||
        (at == 0 && rest.starts_with('.'))) {
      return true;
    }
  }
  return false;
}

bool RequestFilter::is_in(std::string_view text, std::string_view target) const {
  if (target.find(wanted_) != nowhere) {
    return true;
  }
  if (const std::string_view referrer = combined_referrer(text, target); !referrer.empty()) {
    return std::string_view(text.begin(), referrer.begin()).find(wanted_) != nowhere ||
           std::string_view(referrer.end(), text.end()).find(wanted_) != nowhere;
  }
  // In other formats, any URL may be the Referer.
  for (std::size_t at = text.find(wanted_); at != nowhere;) {
    const std::size_t start = text.find_last_of(" \t\"", at) + 1;
    const std::size_t end = std::min(text.find_first_of(" \t\"", at + 1), text.size());
    if (text.substr(start, end - start).find("://") == nowhere) {
      return true;
    }
    at = text.find(wanted_, end);
  }
  return false;
}

LogLine read_text_line(std::string_view line, LogClock& clock, const RequestFilter& filter) {
  const std::size_t method = find_method(line);
  LogLine read{.time = time_of_line(line, method, clock)};
  // nginx's error log quotes the request too, which its access log has already counted.
  if (method == nowhere || line.substr(0, method).ends_with(", request: \"")) {
    return read;
  }
  // Outside quotes, it takes a target and a status to tell a request from a program's chatter.
  const bool is_quoted = line.substr(0, method).ends_with('"');
  read.is_request =
      is_quoted || (!target_of(line, method).empty() && !first_field(line, is_a_status).empty());
  read.is_wanted =
      read.is_request &&
      (filter.takes_all() || (filter.is_a_path() ? filter.takes_path_of(target_of(line, method))
                                                 : filter.is_in(line, target_of(line, method))));
  return read;
}

}  // namespace edgewise
