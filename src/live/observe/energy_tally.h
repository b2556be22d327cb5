#pragma once

#include "live/runtime/status.h"
#include "model/observation.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

// What a server in this stage draws less than an idle one, by the site file's watts.
Watts watts_saved_in(const Server& server, PowerMark::Stage stage);

// Adds a saving, with its worth by the site's tariffs at that time.
void add_saving(const Site& site, UnixTime time, double joules, Saving& saving);
Json saving_state(const Saving& saving);
Saving saving_from_state(const Json& state);

// Counts the energy that is saved, and sets the servers' meters beside the model. Time in which the
// controller did not run is not counted.
class EnergyTally {
 public:
  // One server in one step.
  struct Reading {
    const NodeObservation* node = nullptr;
    std::optional<double> busy_cores;
    std::optional<Watts> metered;
  };

  EnergyTally(const StandalonePlan& plan, const Json& state);

  void count(std::span<const Reading> servers, Seconds time);
  // Empty unless the server's meter has disagreed with the model for some time.
  std::string drift_of(std::size_t server) const;

  const EnergyStatus& status() const { return status_; }
  Json state() const;

 private:
  // Means that forget old steps.
  struct Comparison {
    int steps = 0;
    Watts metered = 0;
    Watts modelled = 0;
  };

  void count_meters(std::span<const Reading> servers, Seconds time, Seconds length_s);
  void compare(std::size_t server, const Reading& reading, Watts modelled, Seconds time);

  const StandalonePlan* plan_;
  std::optional<Seconds> last_time_;
  EnergyStatus status_;
  std::vector<Comparison> comparisons_;
};

}  // namespace edgewise
