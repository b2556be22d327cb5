#include "cli/progress.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <cmath>

namespace edgewise {
namespace {

// The estimate is rough, and is rounded to look it.
std::string time_left(Seconds taken_s, double share_done) {
  constexpr Seconds step_s = 5;
  const Seconds left_s = taken_s * (1 - share_done) / share_done;
  if (left_s < step_s) {
    return "";
  }
  const Seconds unit_s = left_s < 2 * minute_s ? step_s : minute_s;
  return fmt::format(" (about {} left)", format_duration(unit_s * std::round(left_s / unit_s)));
}

}  // namespace

void show_progress_of(SearchOptions& options) {
  using Clock = std::chrono::steady_clock;
  const auto share = std::make_shared<std::atomic<double>>(0);
  options.share_done = [share](double done) { *share = done; };
  options.progress = [share, began = Clock::now()](const std::string& line) {
    const double done = share->exchange(0);
    const std::chrono::duration<Seconds> taken = Clock::now() - began;
    fmt::print(stderr, "{}{}\n", line, done > 0 ? time_left(taken.count(), done) : "");
  };
}

}  // namespace edgewise
