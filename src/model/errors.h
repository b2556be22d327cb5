#pragma once

#include <cstdint>
#include <stdexcept>

namespace edgewise {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, missed = 3 };

// A fault in what the user gave; the program exits 2. The message names the place and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A value that cannot be read. The message is the remedy alone: whoever knows the place adds it.
struct ValueError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace edgewise
