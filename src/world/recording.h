#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/plant.h"

namespace edgewise {

// What became of some requests. They are whole numbers in the exact world.
struct RequestCounts {
  double offered = 0;
  double within = 0;
  double late = 0;  // answered, but too slowly
  double lost = 0;
  Seconds latency_sum_s = 0;  // over those within and late

  RequestCounts& operator+=(const RequestCounts& more) {
    offered += more.offered;
    within += more.within;
    late += more.late;
    lost += more.lost;
    latency_sum_s += more.latency_sum_s;
    return *this;
  }
  std::optional<Seconds> mean_latency_s() const {
    return within + late > 0 ? std::optional(latency_sum_s / (within + late)) : std::nullopt;
  }
};

struct TenantMinute {
  RequestCounts requests;  // that arrived in this minute, outside gaps
  Seconds pod_s = 0;       // from placed to gone
  Seconds pending_s = 0;
  int pod_starts = 0;
  int replicas = 0;         // asked for when the minute began
  bool at_ceiling = false;  // of its share, at some time in the minute
};

struct SiteMinute {
  double joules = 0;
  // If servers with no power curve had the typical one. Counted only where events are kept.
  double joules_on_typical_curve = 0;
  Seconds server_s = 0;  // from the start of a boot to the end of a shutdown
  int boots = 0;
};

// In which a fast replay follows every request: whole minutes, after the first of the window.
struct ExactSpan {
  Seconds from = 0;
  Seconds to = never;
};

struct ReplicaEvent {
  Seconds time;
  std::size_t tenant;
  int replicas;
};

struct ServerEvent {
  Seconds time;
  std::size_t server;
  ServerState state;
};

// A time that was not reached is `never`.
struct PodLife {
  std::int64_t number = 0;  // in order of creation
  std::size_t tenant = 0;
  std::size_t server = 0;
  Seconds created = never;
  Seconds placed = never;
  Seconds ready = never;
  Seconds stopped = never;
  Seconds gone = never;
};

// All that one run of the world leaves. It grows with time, never with the number of requests.
struct Recording {
  Recording(Seconds from, Seconds to, std::size_t tenant_count, bool with_events)
      : start(from),
        end(to),
        site(static_cast<std::size_t>(std::ceil((to - from) / minute_s))),
        tenants(tenant_count, std::vector<TenantMinute>(site.size())),
        keeps_events(with_events) {}

  std::size_t minutes() const { return site.size(); }
  Seconds start_of(std::size_t minute) const {
    return start + minute_s * static_cast<double>(minute);
  }
  Seconds length_of(std::size_t minute) const { return std::min(minute_s, end - start_of(minute)); }
  std::size_t minute_at(Seconds time) const {
    return std::min(static_cast<std::size_t>((time - start) / minute_s), minutes() - 1);
  }

  // Calls add(minute, seconds) for each minute's part of the span.
  template <typename Add>
  void spread(Seconds from, Seconds to, Add add) const {
    for (std::size_t minute = minute_at(from); minute < minutes() && start_of(minute) < to;
         ++minute) {
      add(minute, std::min({to, end, start_of(minute + 1)}) - std::max(from, start_of(minute)));
    }
  }

  Recording until(Seconds time) const;  // the end of a minute, or its own end
  void clear();                         // its minutes stay where they are in memory

  UnixTime origin = 0;  // from which its times are counted
  Seconds start;
  Seconds end;
  std::vector<SiteMinute> site;
  std::vector<std::vector<TenantMinute>> tenants;
  std::vector<std::vector<TenantMinute>> other_pods;  // for each workload; they have no requests

  bool keeps_events;
  std::vector<ReplicaEvent> replica_events;
  std::vector<ServerEvent> server_events;
  std::vector<PodLife> pods;  // those of tenants that were placed
};

}  // namespace edgewise
