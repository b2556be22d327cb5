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
// A copy that was started in another namespace holds a Lease of the same name there, and the two
// must not both act. A copy that is not acting yet yields to any such Lease. A copy that is acting
// yields only to a holder that may not list Leases, and so cannot see this one.
class Lease {
 public:
  Lease(const ClusterAccess& access, const LiveOptions& options);

  // It turns false a third of the lease before another copy may take over.
  bool is_held() const;
  std::string why_not_held() const;
  // Waits until a copy that has died, or has lent the Lease, would have stopped writing. Gives the
  // error message if this copy does not hold it by then.
  std::optional<std::string> wait_to_acquire() const;

  bool is_new() const { return is_new_; }  // this copy has created it
  void delete_when_done() { deletes_when_done_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  struct LastChange {
    std::string version;
    Clock::time_point since;
  };
  struct OtherLease {
    std::string description;
    bool sees_us = false;
  };

  void renew_until(const std::stop_token& stop);
  void try_to_hold();
  Json read_own();
  bool may_borrow(const Json& lease) const;
  bool is_live(const Json& lease, Clock::time_point asked);
  std::optional<OtherLease> find_other_lease();
  void yield_to(const OtherLease& other, const Json& own);
  void write(Json lease, const std::string& holder);
  void release();
  void set_why_not_held(std::string why);

  Kubernetes kubernetes_;
  std::string lease_namespace_;
  std::string collection_;
  std::string identity_;
  std::chrono::duration<double> length_;
  LiveOptions::LeaseUse use_;

  bool has_borrowed_ = false;
  std::atomic<Clock::time_point> lender_stops_at_{};
  std::map<std::string, LastChange> last_changes_;  // by namespace
  bool can_list_ = false;
  Json last_written_;
  std::atomic<Clock::time_point> safe_until_{};
  std::atomic<bool> is_new_ = false;
  std::atomic<bool> deletes_when_done_ = false;
  mutable std::mutex mutex_;
  std::string why_not_held_ = "it has not been asked for yet";
  // Last, so that it is stopped and joined first. As it stops, it releases the Lease, so that the
  // next copy need not wait.
  std::jthread renewer_;
};

inline constexpr const char* lease_name = "edgewise";

inline std::string leases_in(const std::string& lease_namespace) {
  return "/apis/coordination.k8s.io/v1/namespaces/" + lease_namespace + "/leases";
}

}  // namespace edgewise
