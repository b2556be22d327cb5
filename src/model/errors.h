#pragma once

#include <stdexcept>

namespace edgewise {

// A fault in what the user gave; the program exits 2. The message names the place and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A value that cannot be read. The message is the remedy alone: whoever knows the place adds it.
struct ValueError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace edgewise
