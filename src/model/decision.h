#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hpa_spec.h"
#include "model/observation.h"

namespace edgewise {

// What the controller may tell a site to do. The site carries each order out unchanged.

// How a tenant is to be scaled, until the next decision.
struct ScaleOrder {
  enum class Kind : std::uint8_t {
    hands_off,  // nothing is written
    as_it_was,  // by whatever scales it today
    count,      // `least` replicas, with no HPA
    hpa,        // between `least` and `most`
  };

  Kind kind = Kind::hands_off;
  int least = 0;
  int most = 0;
  const HpaSpec* hpa = nullptr;  // for its target and behaviour; null for those that it had before
  bool sets_count = false;       // `least` is meant to be its count
  bool is_at_ceiling = false;    // it has all that its share of the site allows
  bool has_data = true;
  std::string_view reason;

  static ScaleOrder for_hpa(const HpaSpec& hpa) {
    return {Kind::hpa, hpa.min_replicas, hpa.max_replicas, &hpa};
  }
};

// Something done, or something wrong. The code is in CamelCase, as an Event's reason.
struct Notice {
  enum class About : std::uint8_t { site, tenant, node };

  About about = About::site;
  std::size_t index = 0;
  std::string_view code;
  std::string message;
  bool is_problem = true;
};

// The mark is written, with the cordon that goes with it. Only if that succeeds is the hook called,
// and the notice given.
struct NodeOrder {
  std::size_t node = 0;
  PowerMark mark;
  Hook hook = Hook::none;
  std::optional<Notice> notice;
};

// For a workload of the pod layout that is leaving a node. Each eviction that succeeds takes one
// off `count`, so that no pod is made in place of one that already has its replacement.
struct MoveOrder {
  std::size_t workload = 0;
  std::vector<std::size_t> evictions;
  int count = 0;
  bool holds = false;  // it has at least `count`, until the next decision
  bool trims = false;  // it is set to `count`, as its HPA may be slow or unable to come down
};

struct ServerOrder {
  enum class Action : std::uint8_t { start, drain };  // start also calls off a drain

  std::size_t server = 0;
  Action action = Action::start;
};

struct PowerAdvice {
  std::vector<ServerOrder> orders;
  std::string_view reason;
  bool is_exchange = false;  // its starts meet no need, and only save energy
};

struct ServerReport {
  std::string_view state;  // a stage's name, or `unusable`
  std::string_view why;
  Seconds until = -never;  // when what failed may be tried again
};

struct Decision {
  std::vector<ScaleOrder> tenants;
  std::vector<NodeOrder> nodes;
  std::vector<MoveOrder> moves;

  // These only explain.
  PowerAdvice power;
  std::vector<ServerReport> servers;
  std::vector<Notice> problems;  // that stand now
};

}  // namespace edgewise
