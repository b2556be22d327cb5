#pragma once

namespace edgewise::packing {

inline constexpr const char* reconstruction_note =
    "TDACP is from Zhao, Wang and Yang (2019). Our copy of the paper has no equations, so its "
    "formulas here are our reconstruction from the prose.";

}  // namespace edgewise::packing
