#pragma once

#include <fmt/format.h>

#include "cli/command.h"
#include "io/json_text.h"
#include "outputs/command_outputs.h"

namespace edgewise {

// The last step of a command: writes its files if -o was given, and prints its text or its JSON.
inline void deliver(const CommonOptions& common, const CommandOutputs& outputs) {
  const std::string summary = json_text(outputs.summary);
  if (common.output) {
    check_output_folder(*common.output);
    OutputFiles files = outputs.files();
    files["summary.json"] = summary;
    write_outputs(*common.output, files);
  }
  fmt::print("{}", common.json ? summary : outputs.text);
}

}  // namespace edgewise
