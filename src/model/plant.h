#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "model/hpa_spec.h"
#include "model/resources.h"

namespace edgewise {

// What the controller sees of a site, and what it may tell it.

// One metrics interval of a tenant. Answers are counted when they are given.
struct TenantSample {
  Seconds end = 0;
  Seconds length_s = 0;
  double arrivals = 0;
  double lost = 0;
  double late = 0;                        // answered, but too slowly
  std::optional<Seconds> mean_latency_s;  // none if nothing was answered
  std::vector<double> pod_cores;          // each sampled pod's mean CPU use
  Seconds local_offset_s = 0;  // from the plant's time to the site's clock, as seconds since 1970
};

struct TenantObservation {
  const TenantSample* sample = nullptr;  // the latest, which is late; null if there is none
  int replicas = 0;                      // asked for
  int ready = 0;
  int starting = 0;
  int pending = 0;
  Millicores open_cpu = 0;  // of the servers that take its pods; the controller fills this in
};

enum class ServerState : std::uint8_t { on, booting, off };

struct ServerObservation {
  ServerState state = ServerState::on;
  bool cordoned = false;
  Resources reserved = Resources();  // left to a default, it makes GCC 12 warn wrongly
  std::vector<int> pods;             // of each tenant, that hold a reservation
  bool failed = false;               // it cannot be started
  bool kept_on = false;              // it cannot be drained just now
  bool is_needed = false;            // a pod on it has no place on the others that are on

  bool takes_pods() const { return state == ServerState::on && !cordoned; }
  bool stays_powered() const { return state != ServerState::off && !cordoned; }
};

// A view into the plant, valid until the plant is next called.
struct Observation {
  std::span<const TenantObservation> tenants;
  std::span<const ServerObservation> servers;
};

struct Hold {};
struct Replicas {
  int count = 0;
};
struct LeaveAlone {};  // to whatever scales it today
using Order = std::variant<Hold, Replicas, HpaSpec, LeaveAlone>;

struct Advice {
  Order order;
  std::string_view reason;
  std::optional<int>
      ceiling;  // of its share; it bounds the tenant's HPA for as long as it is given
};

struct ServerOrder {
  enum class Action : std::uint8_t { start, drain };  // start also calls off a drain

  std::size_t server = 0;
  Action action = Action::start;
};

struct PowerAdvice {
  std::vector<ServerOrder> orders;
  std::string_view reason;
};

struct Decision {
  std::vector<Advice> tenants;
  PowerAdvice power;
};

// A site under control, simulated or real.
class Plant {
 public:
  virtual ~Plant() = default;
  virtual Observation observe_at(Seconds time) = 0;  // runs, or waits, until then
  virtual void apply(const Decision& decision) = 0;
};

}  // namespace edgewise
