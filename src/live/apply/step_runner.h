#pragma once

#include <functional>

#include "live/act/writer.h"
#include "live/apply/steps.h"

namespace edgewise {

using ProgressLine = std::function<void(const std::string&)>;

// The write that a step is, for an object as it is now. Nothing if there is nothing to write.
std::optional<WriteRequest> request_for(const Step& step, const Changeable& now);

// Carries steps out, one at a time.
class StepRunner {
 public:
  // Without `timeout_s`, a rollout may go without progress for its own progressDeadlineSeconds.
  StepRunner(Kubernetes& kubernetes, Writer& writer, std::optional<Seconds> timeout_s,
             ProgressLine progress)
      : kubernetes_(&kubernetes),
        writer_(&writer),
        timeout_s_(timeout_s),
        progress_(std::move(progress)) {}

  // Gives why it failed, or nothing. It waits for the rollout that the step starts.
  std::optional<std::string> carry_out(const Step& step);

 private:
  std::optional<std::string> write(const Step& step);
  std::optional<std::string> remove(const Changeable& hpa);
  std::optional<std::string> await_rollout(const Changeable& deployment);

  Kubernetes* kubernetes_;
  Writer* writer_;
  std::optional<Seconds> timeout_s_;
  ProgressLine progress_;
};

}  // namespace edgewise
