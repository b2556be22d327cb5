#pragma once

#include <fmt/format.h>

#include <string_view>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {

// What `parse` makes of a flag's text. Its ValueError becomes an InputError that names the flag.
template <typename Parse>
auto flag_value(std::string_view flag, std::string_view text, Parse parse) {
  try {
    return parse(text);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}: '{}': {}", flag, excerpt(text), error.what()));
  }
}

}  // namespace edgewise
