#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <tuple>
#include <vector>

#include "model/scheduling/pod_layout.h"
#include "world/kubernetes/scheduler.h"
#include "world/kubernetes/server_pool.h"
#include "world/random.h"
#include "world/traffic/traffic.h"

namespace edgewise {

// Every tenant's pods, from creation until they are gone: Kubernetes' ReplicaSet controller and its
// scheduler's queue. Tenants beyond those that the meters have stand for other workloads, and get
// no requests.
class Deployments {
 public:
  enum class Phase : std::uint8_t { pending, starting, ready, stopped };
  struct Pod {
    PodLife life;
    Phase phase = Phase::pending;
    Seconds held_until = 0;      // it replaces one on a failed server, and is not placed before
    Seconds phase_ends = never;  // when it will be ready, or gone, as far as is known
    Millicores startup_cpu = 0;  // that it gets while it starts
    double pace = 1;             // of its start-up, against one with all the CPU that it wants
    bool is_answering = false;   // it is stopped, and may still hold requests
  };

  Deployments(const Site& site, std::uint64_t seed, ServerPool& servers, Traffic& traffic,
              Meters& meters, Recording& recording);

  const Pod& pod(PodSlot slot) const { return pods_[slot]; }
  // Those that are not stopped, oldest first.
  std::span<const PodSlot> pods_of(std::size_t tenant) const { return tenants_[tenant].pods; }
  const TenantObservation& counts(std::size_t tenant) const { return tenants_[tenant].counts; }
  // It changes whenever one of the tenant's pods comes, goes or enters another phase.
  std::int64_t revision(std::size_t tenant) const { return tenants_[tenant].revision; }

  // Hands the ready pods to other traffic, which starts with empty queues.
  void switch_to(Traffic& traffic, Seconds now);
  void point_to(Traffic& copy) { traffic_ = &copy; }  // which has the pods already

  // These take full effect at the next `reconcile`.
  void scale(std::size_t tenant, int replicas, Seconds now);
  bool evict(PodSlot slot, Seconds now);  // false if its budget refuses
  void note_server_change();
  void lose_server(std::size_t server, Seconds now, Seconds replaced_at);
  // Creates, stops and places pods. With `warm`, those that it places are ready at once.
  void reconcile(Seconds now, bool warm = false);

  const Fit& fit() const { return scheduler_.fit(); }
  // Appends those that are not gone, and their slots.
  void list_pods(std::vector<PodObservation>& pods, std::vector<PodSlot>& slots) const;

  Seconds next_ready() const { return starting_.empty() ? never : std::get<0>(starting_.top()); }
  // From now on a starting pod gets this share of its `startup_cpu`, and starts that much slower.
  void set_pace(PodSlot slot, double pace, Seconds now);
  // Whether a pod that needs CPU to start has begun or ceased to, since this was last asked.
  bool take_startups_changed() { return std::exchange(startups_changed_, false); }
  void end_startups(Seconds now);
  // When a stopping pod next frees room that a Pending one may be waiting for.
  Seconds next_room_freed(Seconds now) const;
  // Removes the stopped pods that have had their time, and given their last answer, by now.
  void collect(Seconds now);
  void finish();

 private:
  struct Deployment {
    std::vector<PodSlot> pods;
    TenantObservation counts;
    RandomStream startups;
    std::size_t minutes_booked = 0;  // for which `replicas` is in the recording
    std::int64_t revision = 0;
    bool is_scaled = false;
    bool changed = false;
  };
  using Startup = std::tuple<Seconds, std::int64_t, PodSlot>;  // its end, the pod's number and slot

  void reconcile_count(std::size_t tenant, Seconds now);
  PodSlot first_to_stop(std::size_t tenant) const;
  void place_pending(Seconds now, bool warm);

  void create(std::size_t tenant, Seconds now);
  void place(PodSlot slot, std::size_t server, Seconds now, bool warm);
  void make_ready(PodSlot slot, Seconds now);
  void stop(PodSlot slot, Seconds now);
  void note_last_answers();
  void remove(PodSlot slot, Seconds time);
  bool has_requests(std::size_t tenant) const { return tenant < meters_->request_meters.size(); }
  void set_startup_cpu(Pod& pod, Millicores cpu, Seconds now);
  void enter_phase(Pod& pod, Phase phase);
  void book_life(const PodLife& life);
  void book_replicas(std::size_t tenant, Seconds until);

  const Site* site_;
  Scheduler scheduler_;
  ServerPool* servers_;
  Traffic* traffic_;
  Meters* meters_;
  Recording* recording_;

  std::vector<Pod> pods_;  // by slot
  std::vector<PodSlot> free_slots_;
  std::vector<Deployment> tenants_;
  std::priority_queue<Startup, std::vector<Startup>, std::greater<>> starting_;
  std::vector<PodSlot> stopping_;  // stopped, but not gone
  std::int64_t created_ = 0;
  bool room_or_need_changed_ = false;
  bool startups_changed_ = false;
};

}  // namespace edgewise
