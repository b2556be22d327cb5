#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/power_mark.h"
#include "model/resources.h"
#include "model/series.h"

namespace edgewise {

// What the controller sees of a site. These are facts: what they mean is the controller's to say.

// One metrics interval of a tenant. Answers are counted when they are given.
struct TenantSample {
  enum class Requests : std::uint8_t { counted, no_series, not_asked };

  Seconds end = 0;
  Seconds length_s = 0;
  double arrivals = 0;
  double lost = 0;
  double late = 0;                        // answered, but too slowly
  std::optional<Seconds> mean_latency_s;  // none if nothing was answered
  std::vector<double> pod_cores;          // each sampled pod's mean CPU use
  Seconds local_offset_s = 0;  // from the plant's time to the site's clock, as seconds since 1970
  Requests requests = Requests::counted;  // otherwise the counts are zero
  bool pods_are_new = false;              // none is old enough to have been sampled
};

// What a cluster says of a tenant's Deployment. The defaults are those of one that is as planned.
struct DeploymentObservation {
  bool is_absent = false;
  bool is_rolling_out = false;
  bool awaits_apply = false;        // its pods request more CPU than the plan gives them
  bool was_reset = false;           // something else has overwritten the last order
  std::optional<int> hpa_max;       // as the operator has it, if there is an HPA
  std::string_view why_hands_off;   // nothing may be written to it
  std::string_view why_left_alone;  // it must have its own settings, whatever the plan says
};

struct TenantObservation {
  const TenantSample* sample = nullptr;  // the latest that has arrived; null if there is none
  int replicas = 0;                      // asked for
  int ready = 0;
  int starting = 0;
  int pending = 0;  // for want of a place
  std::string_view why_no_sample;
  DeploymentObservation deployment;

  // The controller fills these in for its methods.
  Millicores open_cpu = 0;  // of the servers that are on and take its pods
  // If its scaler asks for more pods than its load needs: how many it does need. The rest are
  // spare, and give way to other pods.
  std::optional<int> needed;

  bool lacks_pod_metrics() const {
    return sample != nullptr && sample->pod_cores.empty() && ready > 0;
  }
  // A spare pod may stay Pending, unless a rollout waits for it.
  bool has_waiting_pods() const {
    return pending > 0 && (!needed || deployment.is_rolling_out || ready + starting < *needed);
  }
};

enum class ServerState : std::uint8_t { on, booting, off };

// A plant gives `reserved` and `pods`. The controller works out the rest for its methods.
struct ServerObservation {
  ServerState state = ServerState::on;
  bool cordoned = false;
  Resources reserved = Resources();  // left to a default, it makes GCC 12 warn wrongly
  std::vector<int> pods;             // of each tenant, that hold a reservation
  bool failed = false;               // it cannot be started
  bool kept_on = false;              // it cannot be drained just now
  bool is_needed = false;            // a pod on it has no place on the others that are on
  bool has_died = false;             // with its pods, which Kubernetes has yet to replace
  bool is_stopping = false;          // it may still be shutting down
  bool is_resting = false;           // it has been off for less than `min_off`
  int boots = 0;                     // in the last day

  bool takes_pods() const { return state == ServerState::on && !cordoned; }
  bool stays_powered() const { return state != ServerState::off && !cordoned; }
};

enum class Hook : std::uint8_t { none, start, stop };

// The last call of the power hook for a node, if this process made it.
struct HookObservation {
  // A `start` may say what power state it found.
  enum class Result : std::uint8_t { running, done, was_on, was_off, failed };

  Hook call = Hook::none;
  Result result = Result::done;
  std::string failure;
};

struct NodeObservation {
  std::string name;
  bool is_known = true;  // it is in the cluster, and its mark can be read
  bool is_ready = true;
  Seconds ready_changed = -never;
  bool is_cordoned = false;
  bool is_paused = false;
  bool counts_as_disrupted = false;  // Kubernetes would count it toward a zone's outage
  bool runs_this_copy = false;
  std::string taint;               // one that keeps off a tenant that the plan lets run here
  std::string why_it_stays_on;     // by the cluster's rules
  std::string waiting_daemon_set;  // one whose update has reached the node and not finished
  PowerMark mark;
  HookObservation hook;
};

struct PodLayout;

// Few steps need every pod, so a plant lists them only when asked.
class PodSource {
 public:
  virtual ~PodSource() = default;
  virtual const PodLayout& pod_layout() = 0;
};

// A view into the plant, valid until the plant is next called.
struct Observation {
  std::span<const TenantObservation> tenants;
  std::span<const ServerObservation> servers;
  std::span<const NodeObservation> nodes;  // the servers' first, and then any others
  int other_pending = 0;                   // pods of no tenant that wait for a place
  PodSource* pods = nullptr;
  UnixTime origin = 0;  // from which the plant counts its time

  // The controller fills this in for the node scaler: the fewest servers to have powered now, by
  // the site's `min_servers` and its calendar. It rises early enough for a boot.
  int min_servers = 0;

  bool has_waiting_pods() const {
    return other_pending > 0 || std::ranges::any_of(tenants, &TenantObservation::has_waiting_pods);
  }
};

}  // namespace edgewise
