#include "model/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "model/errors.h"

namespace edgewise {
namespace {

constexpr std::size_t longest_excerpt = 80;

// Levenshtein distance, ignoring letter case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i - 1]));
      const std::size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string_view>& known) {
  word = word.substr(0, longest_excerpt);
  std::string choices = fmt::format("the choices are {}", fmt::join(known, ", "));
  const auto nearest = std::ranges::min_element(
      known, {}, [&](std::string_view candidate) { return edit_distance(word, candidate); });
  if (nearest == known.end() ||
      2 * edit_distance(word, *nearest) > std::max(word.size(), nearest->size()) + 1) {
    return choices;
  }
  return fmt::format("did you mean '{}'? ({})", *nearest, choices);
}

std::size_t place_among(std::string_view word, const std::vector<std::string_view>& known) {
  const auto found = std::ranges::find(known, word);
  if (found == known.end()) {
    throw ValueError(fmt::format("unknown value; {}", suggest(word, known)));
  }
  return found - known.begin();
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min(text.size(), longest_excerpt);
  const auto continues_a_character = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  while (length > 0 && length < text.size() && continues_a_character(length)) {
    --length;
  }
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return length < text.size() ? shown + "..." : shown;
}

}  // namespace edgewise
