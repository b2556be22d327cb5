#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mdp/methods/method.h"

// Sizes come from formulas, so a model is refused before anything is allocated for it.
namespace edgewise::mdp {

// The estimate and the limit that it is past; nothing if the method fits.
std::optional<std::string> why_too_large(const Method& method, const Problem& problem,
                                         double limit_bytes);

std::vector<std::string_view> methods_that_fit(const Problem& problem, double limit_bytes);

}  // namespace edgewise::mdp
