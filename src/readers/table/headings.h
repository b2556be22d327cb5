#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace edgewise {

// A heading in small letters, without spaces or punctuation: "Time stamp" is "timestamp".
std::string heading_key(std::string_view heading);
bool is_among(std::string_view heading, std::initializer_list<std::string_view> keys);
// "Total", "All" or "Total requests", but not a Prometheus counter's `_total`.
bool names_a_total(std::string_view heading);

// The words of a heading or a metric's name: "httpRequests/s" has "http", "requests" and "per s".
class HeadingWords {
 public:
  explicit HeadingWords(std::string_view heading);
  bool has(std::string_view phrase) const;
  const std::string& text() const { return words_; }

 private:
  std::string words_ = " ";  // in small letters, with a space before and after each
};

}  // namespace edgewise
