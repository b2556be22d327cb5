#pragma once

#include <chrono>
#include <thread>

namespace edgewise::guest {

// Seconds from the start of a run, the same in every process.
class Clock {
 public:
  // A run starts a little later, so that every thread is waiting by then.
  Clock() : start_(std::chrono::ceil<std::chrono::seconds>(Steady::now() + lead)) {}

  double now_s() const { return Seconds(Steady::now() - start_).count(); }
  void sleep_until(double time_s) const { std::this_thread::sleep_until(start_ + Seconds(time_s)); }

 private:
  using Steady = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  static constexpr std::chrono::seconds lead{2};

  Steady::time_point start_;
};

}  // namespace edgewise::guest
