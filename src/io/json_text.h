#pragma once

#include <string>

#include "model/demand.h"
#include "model/json.h"

namespace edgewise {

// As it is written to a file or printed: indented, with a final newline.
std::string json_text(const Json& json);

inline constexpr std::size_t json_limit_mib = 128;

bool starts_as_json(std::string_view text);  // with an object's opening brace

// JSON on one line. Bytes that are not UTF-8 are replaced, so it never throws.
std::string compact_text(const Json& json);

// Throws ValueError on bad syntax, and before it builds a value past the limits on depth and size.
Json parse_json(std::string_view text);

// The scored part of the window, as timestamps.
Json window_to_json(const History& history, const Window& window);

}  // namespace edgewise
