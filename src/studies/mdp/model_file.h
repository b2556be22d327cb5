#pragma once

#include <filesystem>

#include "mdp/model.h"

namespace edgewise {

inline constexpr int most_mdp_servers = 1'000'000;

// Throws InputError with everything that is wrong with the file.
mdp::Model read_mdp_model(const std::filesystem::path& path);

}  // namespace edgewise
