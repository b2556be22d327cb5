#pragma once

#include <array>
#include <span>
#include <vector>

#include "policy/forecast/season.h"

namespace edgewise {

// Counted from the end of the latest sample.
struct Horizon {
  Seconds from_s = 0;
  Seconds to_s = 0;
};

// All that a forecast knows of a signal: its recent means and peaks, and its hourly, daily and
// weekly seasons. It learns as it goes. Times are on the site's clock.
class Memory {
 public:
  static constexpr std::size_t term_count = 27;
  using Terms = std::array<double, term_count>;

  explicit Memory(const Json& state);

  // A sample from long before the latest one starts a replay of the past, of which the memory must
  // know as little as it can and still be warm: it keeps only its last day.
  void add(Seconds end, Seconds length_s, double value);
  Terms terms(const Horizon& horizon) const;
  double recent_mean() const { return means_[1]; }  // of about five minutes
  Json state() const;

 private:
  // How the signal compares with a season lately. Bursts on a timer keep their shape while their
  // height drifts, so the season is also offered at these two heights.
  struct Height {
    double at_latest = 0;  // the season's value for the latest sample
    std::array<double, 2> means{};
  };

  void set_sample_length(Seconds length_s);

  std::vector<Season> seasons_;
  std::array<Height, 3> heights_;
  Seconds end_ = 0;
  double latest_ = 0;
  std::array<double, 4> means_{};
  std::array<double, 3> peaks_{};

  Seconds length_s_ = 0;  // for which these weights are
  std::array<double, 4> mean_weights_{};
  std::array<double, 3> peak_decays_{};
};

double weighted_sum(const Memory::Terms& terms, std::span<const double> weights);

}  // namespace edgewise
