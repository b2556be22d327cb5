#pragma once

#include <future>

#include "live/drain.h"
#include "live/power_mark.h"

namespace edgewise {

// Takes nodes through cordon, drain, off and boot, and back on whenever something goes wrong.
// Without a writer it only reads their marks.
class PowerActor {
 public:
  PowerActor(const LiveOptions& options, Journal& journal, Writer* writer)
      : options_(&options), journal_(&journal), writer_(writer) {}

  // Acts on what hooks and nodes have done. The other calls use this snapshot.
  void look(const Snapshot& snapshot, const Site& site);

  // Nothing for a node that is absent, or whose mark cannot be read.
  std::optional<PowerMark> mark_of(const std::string& node) const;
  std::optional<std::string> draining_node() const;
  bool can_start(const std::string& node) const;
  bool is_stopping_one() const;
  const std::string& drain_waits_for() const { return drain_waits_for_; }

  void start(const std::string& node, std::string_view why);  // or call off its drain
  void begin_drain(const std::string& node);
  // `counts` has the Deployments whose replicas are known better than when the drain began. Gives
  // the replicas that must be asked for meanwhile.
  ReplicaCounts go_on_draining(const ReplicaCounts& counts);

 private:
  struct Hook {
    bool stops;
    std::shared_future<std::optional<std::string>> failure;
  };

  bool set_mark(const ClusterNode& node, const PowerMark& mark);
  void fail_into(const ClusterNode& node, PowerMark::Stage stage, std::string code,
                 const std::string& why);
  void call_hook(const std::string& node, bool stops);
  void boot(const ClusterNode& node, std::string_view why);
  bool settle_hook(const ClusterNode& node);
  void follow(const ClusterNode& node, Seconds boot_s);
  void follow_boot(const ClusterNode& node, Seconds boot_s);

  const LiveOptions* options_;
  Journal* journal_;
  Writer* writer_;
  const Snapshot* snapshot_ = nullptr;
  std::map<std::string, PowerMark> marks_;
  std::set<std::string> written_;  // in this step, so the snapshot has them as they were
  std::map<std::string, Hook> hooks_;
  std::string drain_waits_for_;
};

}  // namespace edgewise
