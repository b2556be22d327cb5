#include "cli/flags/key_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "cli/flags/flag_value.h"
#include "readers/site/demand_fields.h"

namespace edgewise {

std::string flag_of_key(std::string_view key) {
  std::string flag = fmt::format("--{}", key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

Flag KeyFlags::flag(std::string_view key, const char* help, const char* value_name) {
  return {flag_of_key(key), &values_[key], help, value_name};
}

std::vector<Flag> KeyFlags::notation_flags() {
  return {flag("date_order", "How to read 01/02/2024", "day-first|month-first"),
          flag("repeated_hour", "Which, if clocks show a time twice", "first|second"),
          flag("decimal", "How to read 1.234", "point|comma")};
}

void KeyFlags::apply(
    const std::vector<std::string_view>& keys,
    const std::function<void(std::string_view key, std::string_view text)>& set) const {
  for (const std::string_view key : keys) {
    if (const auto& text = value(key)) {
      flag_value(flag_of_key(key), *text, std::bind_front(set, key));
    }
  }
}

std::string with_flags_for_keys(std::string message) {
  std::vector<std::string_view> keys = demand_option_keys();
  keys.emplace_back("timezone");
  for (const std::string_view key : keys) {
    boost::replace_all(message, fmt::format("`{}`", key), flag_of_key(key));
  }
  return message;
}

}  // namespace edgewise
