#pragma once

#include <filesystem>
#include <fstream>

#include "model/decision.h"
#include "outputs/plan/plan_file.h"
#include "policy/control_options.h"

namespace edgewise {

// Writes the recording of `run --record`: all that the controller saw and decided, as JSON Lines. A
// line with `state` starts a controller, and each line with `now` is one of its steps.
class Recorder {
 public:
  explicit Recorder(const std::filesystem::path& path);  // it appends; throws InputError

  void start(const StandalonePlan& plan, const ControlOptions& options, const Json& state);
  // `layout` is null unless the controller asked for it.
  void add(const Observation& observation, const PodLayout* layout, const Decision& decision,
           Seconds now);

 private:
  std::ofstream file_;
};

struct RecordingCheck {
  std::int64_t steps = 0;
  std::int64_t different = 0;
  std::int64_t skipped = 0;  // of another plan or release, or cut short at the end of the file
  std::optional<int> first_different_line;
};

// Feeds the steps that were recorded under this plan to a controller of its own. Throws InputError.
RecordingCheck check_recording(const StandalonePlan& plan, const std::filesystem::path& path);

}  // namespace edgewise
