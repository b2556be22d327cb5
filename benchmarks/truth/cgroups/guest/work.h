#pragma once

namespace edgewise::guest {

// Uses CPU time by counting. To watch the thread's CPU clock would make the kernel charge the
// quota at every look, and not only at its ticks.
class Work {
 public:
  // Times the loop, so nothing else may be running.
  Work();

  void use_cpu(double cpu_s) const;

 private:
  double turns_per_s_;
};

}  // namespace edgewise::guest
