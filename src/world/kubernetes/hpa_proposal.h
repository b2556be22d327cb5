#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "model/hpa_spec.h"
#include "model/units.h"

namespace edgewise {

// A pod as the HPA controller reads it. Times are whole seconds; amounts are in milli-units.
struct HpaPod {
  enum class Phase : std::uint8_t { pending, running, failed };
  enum class Ready : std::uint8_t { absent, yes, no, unknown };
  struct Sample {
    std::int64_t cpu = 0;
    std::int64_t memory = 0;
    Seconds time = 0;
    Seconds window_s = 0;
  };

  Phase phase = Phase::pending;
  Ready ready = Ready::absent;
  bool deleting = false;
  std::optional<Seconds> start;
  Seconds ready_changed = 0;
  std::optional<Sample> sample;
  int count = 1;  // of pods that are just like this
};

// What one reconcile reads from the API server and the metrics APIs.
struct HpaReading {
  Seconds now = 0;
  int replicas = 0;  // the target's spec.replicas
  int status_replicas = 0;
  std::int64_t cpu_request = 0;  // of every pod, in milli-units
  std::int64_t memory_request = 0;
  std::span<const HpaPod> pods;
  const std::map<std::string, std::int64_t>* external = nullptr;  // metrics that gave an answer
};

// The replica count that the metrics ask for, before windows, policies and bounds. Nothing if
// every metric failed, or if some failed and the rest ask for fewer replicas.
std::optional<int> propose_replicas(const HpaSpec& spec, const HpaReading& reading);

}  // namespace edgewise
