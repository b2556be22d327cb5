#include "readers/table/headings.h"

#include <algorithm>
#include <cctype>

namespace edgewise {

std::string heading_key(std::string_view heading) {
  std::string key;
  for (const unsigned char c : heading) {
    if (std::isalnum(c) != 0) {
      key += static_cast<char>(std::tolower(c));
    }
  }
  return key;
}

bool is_among(std::string_view heading, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, heading_key(heading)) != keys.end();
}

bool names_a_total(std::string_view heading) {
  const HeadingWords words(heading);
  return is_among(heading, {"totals", "sum", "all", "aggregated"}) || heading.starts_with("All ") ||
         heading.starts_with("all ") || words.has("overall") || words.has("gesamt") ||
         words.has("summe") ||
         (words.has("total") && heading.find("_total") == std::string_view::npos);
}

HeadingWords::HeadingWords(std::string_view heading) {
  unsigned char last = 0;
  for (const unsigned char c : heading) {
    const bool is_in_a_word = std::isalnum(c) != 0;
    const bool starts_a_word = std::isupper(c) != 0 && std::islower(last) != 0;
    if ((!is_in_a_word || starts_a_word) && words_.back() != ' ') {
      words_ += ' ';
    }
    if (is_in_a_word) {
      words_ += static_cast<char>(std::tolower(c));
    } else if (c == '/') {
      words_ += "per ";
    }
    last = c;
  }
  words_ += ' ';
}

bool HeadingWords::has(std::string_view phrase) const {
  return words_.find(std::string(" ").append(phrase).append(" ")) != std::string::npos;
}

}  // namespace edgewise
