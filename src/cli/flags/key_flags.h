#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace edgewise {

std::string flag_of_key(std::string_view key);  // --date-order for `date_order`

// Flags that stand for the site file's keys for reading a file.
class KeyFlags {
 public:
  Flag flag(std::string_view key, const char* help, const char* value_name);
  std::vector<Flag> notation_flags();

  const std::optional<std::string>& value(std::string_view key) const { return values_.at(key); }
  // Calls `set` with each of `keys` that was given. Its ValueError names the flag.
  void apply(const std::vector<std::string_view>& keys,
             const std::function<void(std::string_view key, std::string_view text)>& set) const;

 private:
  std::map<std::string_view, std::optional<std::string>> values_;
};

// The readers' messages name keys, such as `unit`. On a command line each is a flag.
std::string with_flags_for_keys(std::string message);

}  // namespace edgewise
