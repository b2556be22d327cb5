#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "io/output_folder.h"
#include "model/json.h"

namespace edgewise {

// What a command has to show. With -o the summary is also written, as summary.json.
struct CommandOutputs {
  std::string text;                    // for the terminal
  Json summary;                        // printed instead with --json
  std::function<OutputFiles()> files;  // called only with -o, as they may take long to make
};

}  // namespace edgewise
