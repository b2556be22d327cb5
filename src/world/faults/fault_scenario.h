#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/site.h"

namespace edgewise {

struct Fault {
  enum class Kind : std::uint8_t {
    // Of a server.
    server_dies,
    boot_hangs,
    taint,  // as for disk pressure: it stays Ready, and evicts its pods
    cordon,
    hook_fails,
    hook_lies,       // it exits 0 and does nothing
    hook_times_out,  // it takes effect, and is reported as failed
    // Of a tenant.
    partial_metrics,
    no_series,
    false_zero,
    deploy,
    reset,  // another tool keeps putting its HPA's minimum back
    pause,
    deletion,
    hpa_stuck,  // one of its metrics fails, so it cannot scale down
    // Of the site.
    no_metrics,
    api_down,
    writes_fail,
    writes_land_unseen,  // they are reported as failed, and so are sent twice
    kill,                // part of the way through a step's orders
  };
  static constexpr auto first_of_a_tenant = Kind::partial_metrics;
  static constexpr auto first_of_the_site = Kind::no_metrics;
  static constexpr auto last = Kind::kill;

  Kind kind = Kind::kill;
  std::size_t target = 0;
  Seconds from = 0;
  Seconds until = never;
};

std::string_view name_of(Fault::Kind kind);

// A workload that the plan knows nothing of.
struct OtherWorkload {
  enum class Kind : std::uint8_t { service, job, local_data, gated, controller };

  std::string name;
  Kind kind = Kind::service;
  Millicores cpu = 100;
  int replicas = 1;
  std::optional<std::size_t> only_on;
  Seconds from = 0;
  Seconds until = never;
};

struct PowerSwitch {
  // What a start does to a server that has not finished shutting down.
  enum class Manner : std::uint8_t { tells_state, refuses, ignores };

  Manner manner = Manner::tells_state;
  Seconds shutdown_s = 30;
  Seconds not_ready_after_s = 20;  // from the stop; it may be after the power has gone
};

// A site, and all that will happen to it.
struct FaultScenario {
  struct Demand {
    Seconds from = 0;
    std::vector<double> rates;  // for each tenant
  };

  Site site;
  std::vector<Demand> demand;  // earliest first
  std::vector<OtherWorkload> other_workloads;
  std::vector<Fault> faults;
  PowerSwitch power_switch;
  bool has_tested_servers = true;  // each has passed its wake test before
  std::uint64_t seed = 1;

  const Demand& demand_at(Seconds time) const {
    return *std::prev(std::ranges::upper_bound(demand, time, {}, &Demand::from));
  }
};

// The faults that hold at one moment.
class ActiveFaults {
 public:
  // Gives those that have begun since the last call, and sets `has_changed`.
  std::vector<Fault> update(const std::vector<Fault>& schedule, Seconds now);

  bool has(Fault::Kind kind, std::size_t target = 0) const {
    return std::ranges::any_of(active_, [&](const Fault* fault) {
      return fault->kind == kind && fault->target == target;
    });
  }
  bool has_changed() const { return has_changed_; }

 private:
  std::vector<const Fault*> active_;
  Seconds next_change_ = -never;
  bool has_changed_ = false;
};

}  // namespace edgewise
