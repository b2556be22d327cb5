#pragma once

#include <filesystem>
#include <mutex>

#include "training/training.h"

namespace edgewise {

// A file for each run, in `checkpoints/` of the output folder: a line of JSON that says what was
// being trained, and then the run's bytes. Loading throws InputError on one that is damaged or was
// written for something else.
class CheckpointFolder : public Checkpoints {
 public:
  // Unless it `resumes`, it loads nothing.
  CheckpointFolder(std::filesystem::path output, const Scenario& scenario,
                   const TrainingOptions& options, bool resumes);

  void load(const TrainingSpec& spec, AgentTraining& training) override;
  void save(const TrainingSpec& spec, AgentTraining& training) override;
  std::string place_of(const TrainingSpec& spec) const override;

 private:
  Json identity_of(const TrainingSpec& spec) const;

  std::filesystem::path output_;
  bool resumes_;
  Json subject_;
  std::mutex writing_;
};

}  // namespace edgewise
