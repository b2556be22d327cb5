#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace edgewise {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, missed = 3 };

// The flags that mean the same to every command that has them.
struct CommonOptions {
  bool json = false;
  std::uint64_t seed = 1;
  std::optional<std::filesystem::path> output;
};

}  // namespace edgewise
