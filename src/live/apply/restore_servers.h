#pragma once

#include "live/apply/restore.h"

namespace edgewise {

// The first part of `restore`: starts and uncordons the nodes that edgewise took out of use.
class ServerRestorer {
 public:
  ServerRestorer(Kubernetes& kubernetes, Writer& writer, const LiveOptions& options,
                 const ProgressLine& progress, Restoration& restoration)
      : kubernetes_(&kubernetes),
        writer_(&writer),
        options_(&options),
        progress_(&progress),
        restoration_(&restoration) {}

  // Gives the nodes that are not back. With `waits`, one is back only once it is Ready, and keeps
  // its mark until then, so that a second `restore` waits for it too.
  std::vector<std::string> bring_back(const std::vector<ClusterNode>& nodes, bool waits);
  void forget_wake_tests();

 private:
  // A node stays Ready for a while after its stop, and that Ready says nothing.
  struct Starting {
    std::string name;
    UnixTime stopped_at = -never;
    UnixTime old_ready_counts_from = -never;
    UnixTime start_again_at = never;  // if its start may have come while it was shutting down
  };

  ClusterNode read_node(const std::string& name);
  std::optional<std::string> why_it_is_left(const ClusterNode& node) const;
  HookObservation start_by_hook(const ClusterNode& node, const PowerMark& mark);
  void start(const ClusterNode& node, bool waits);
  bool has_come_back(Starting& server);
  void uncordon(const ClusterNode& node);
  void leave(const ClusterNode& node, const std::string& why);

  Kubernetes* kubernetes_;
  Writer* writer_;
  const LiveOptions* options_;
  const ProgressLine* progress_;
  Restoration* restoration_;
  std::vector<Starting> starting_;
  std::vector<std::string> not_back_;
};

}  // namespace edgewise
