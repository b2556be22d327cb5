#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace edgewise {

// The remedy for a word that is not among `known`: the nearest one if it is near, and the list.
std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

// Throws ValueError, with that remedy.
std::size_t place_among(std::string_view word, const std::vector<std::string_view>& known);

// Users' text as it goes into a message: cut short, on one line, with no terminal control codes.
std::string excerpt(std::string_view text);

}  // namespace edgewise
