#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "cluster/kubernetes/client.h"
#include "live/runtime/options.h"

namespace edgewise {

// The right to write, which one copy holds at a time. A thread of its own takes and renews it.
// Times are measured on this process's monotonic clock, so no two machines' clocks need agree.
//
// A live Lease of the same name in another namespace is a rival. A copy that does not act yet
// yields to every rival. One that acts yields only to a rival that cannot see it.
class Lease {
 public:
  Lease(const ClusterAccess& access, const LiveOptions& options);

  // It turns false a third of the lease before another copy may take over.
  bool is_held() const;
  std::string why_not_held() const;
  // Waits until a copy that has died would have lost the Lease. Gives the error message if this
  // copy does not hold it by then.
  std::optional<std::string> wait_to_acquire() const;

  bool is_new() const { return is_new_; }  // this copy has created it
  void delete_when_done() { deletes_when_done_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Sighting {
    std::string version;
    Clock::time_point since;
  };
  struct Rival {
    std::string description;
    bool sees_us = false;
  };

  void keep(const std::stop_token& stop);
  void try_to_hold();
  Json read_own();
  bool is_live(const Json& lease, Clock::time_point asked);
  std::optional<Rival> find_rival();
  void yield_to(const Rival& rival, const Json& own);
  void write(Json lease, const std::string& holder);
  void let_go();
  void set_trouble(std::string trouble);

  Kubernetes kubernetes_;
  std::string home_;
  std::string collection_;
  std::string identity_;
  std::chrono::duration<double> length_;

  std::map<std::string, Sighting> sightings_;  // by namespace
  bool can_list_ = false;
  Json last_written_;
  std::atomic<Clock::time_point> safe_until_{};
  std::atomic<bool> is_new_ = false;
  std::atomic<bool> deletes_when_done_ = false;
  mutable std::mutex mutex_;
  std::string trouble_ = "it has not been asked for yet";
  // Last, so that it is stopped and joined first. As it stops, it releases the Lease, so that the
  // next copy need not wait.
  std::jthread keeper_;
};

inline constexpr const char* lease_name = "edgewise";

inline std::string leases_in(const std::string& home) {
  return "/apis/coordination.k8s.io/v1/namespaces/" + home + "/leases";
}

}  // namespace edgewise
