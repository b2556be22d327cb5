#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/timestamps.h"

namespace edgewise {

// Of the two instants at which a clock shows the same time, when summer time ends.
enum class Occurrence : std::uint8_t { first, second };

// What the user says about how a file writes times and numbers. The file itself must settle the
// rest.
struct Notation {
  std::string zone = "UTC";
  std::optional<DateOrder> date_order;
  std::optional<Occurrence> repeated_hour;
  std::optional<char> decimal_mark;
  bool has_keys = false;  // whether the user has a way to say these things

  // For one of notation_keys(). Throws ValueError.
  void set(std::string_view key, std::string_view text);

  std::string remedy(std::string_view by_key, std::string_view in_the_file) const {
    return has_keys ? std::string(by_key).append(", or ").append(in_the_file)
                    : std::string(in_the_file);
  }
};

std::vector<std::string_view> notation_keys();

}  // namespace edgewise
