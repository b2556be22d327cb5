#include "model/names.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

#include "model/errors.h"

namespace edgewise {
namespace {

constexpr std::size_t longest_label = 63;
constexpr std::size_t longest_object_name = 253;

bool is_letter_or_digit(unsigned char c) {
  return std::isalnum(c) != 0 || c >= 0x80;
}

}  // namespace

std::string parse_name(std::string_view text) {
  const auto is_allowed = [](unsigned char c) {
    return is_letter_or_digit(c) ||
           std::string_view("-_. ").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (text.empty() || text.size() > longest_label || !is_letter_or_digit(text.front()) ||
      text.back() == ' ' || !std::ranges::all_of(text, is_allowed)) {
    throw ValueError(
        "a name goes into CSV files and reports; start it with a letter or digit, use only those, "
        "spaces, '-', '_' and '.', and keep it to 63 bytes");
  }
  return std::string(text);
}

std::string parse_namespace(std::string_view text) {
  if (text.empty() || text.size() > longest_label || text != kubernetes_spelling(text) ||
      text.find('.') != std::string_view::npos) {
    throw ValueError(
        "not a Kubernetes namespace; use up to 63 small letters, digits and inner '-'");
  }
  return std::string(text);
}

std::string parse_deployment(std::string_view text) {
  if (text.empty() || text.size() > longest_object_name || text != kubernetes_spelling(text)) {
    throw ValueError("not a Kubernetes name; use small letters, digits, and inner '-' or '.'");
  }
  return std::string(text);
}

// A dot is all that a Kubernetes name can hold of a regular expression's signs.
std::string name_pattern(std::string_view name) {
  return boost::replace_all_copy(std::string(name), ".", "[.]");
}

std::string kubernetes_spelling(std::string_view name) {
  std::string spelt;
  std::string between;
  for (const unsigned char c : name) {
    if (std::isalnum(c) == 0) {
      between += static_cast<char>(c);
      continue;
    }
    if (!spelt.empty()) {
      const bool is_valid = between == "." || between.find_first_not_of('-') == std::string::npos;
      spelt += is_valid ? between : "-";
    }
    between.clear();
    spelt += static_cast<char>(std::tolower(c));
  }
  return spelt;
}

}  // namespace edgewise
