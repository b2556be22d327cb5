#pragma once

#include "cluster/digests.h"
#include "live/writer.h"

namespace edgewise {

// What the controller is doing to a node. It is kept in the node's annotation and written before
// each act, so whoever finds it after a crash goes on from there and repeats nothing.
struct PowerMark {
  enum class Stage : std::uint8_t {
    on,  // and left so until `retry_at`
    draining,
    off,  // from just before the hook is called
    booting,
    lost,      // it did not come back, and may be started again at `retry_at`
    still_on,  // it was told to stop and is Ready all the same, so it may yet go off
  };

  Stage stage = Stage::on;
  UnixTime since = 0;
  int failures = 0;  // running
  UnixTime retry_at = 0;
  bool was_ready = false;               // when it was told to start
  std::map<std::string, int> replicas;  // of each Deployment, when the drain began

  bool keeps_cordoned() const { return stage != Stage::on && stage != Stage::still_on; }
  bool is_down() const { return stage == Stage::off || stage == Stage::lost; }
  std::string_view stage_name() const;

  PowerMark moved_to(Stage next, UnixTime now) const { return {next, now, failures}; }
  // With a pause that doubles from five minutes to eight hours.
  PowerMark failed_into(Stage next, UnixTime now) const;
};

// A node with no mark is on. Nothing if its mark cannot be read.
std::optional<PowerMark> power_mark_of(const ClusterNode& node);

// Cordons or uncordons the node as the mark says. It fails if the node has changed since it was
// read, so another's cordon is never taken over.
Writer::Result write_power_mark(Writer& writer, const ClusterNode& node, const PowerMark& mark);

Subject subject_of_node(const std::string& name);

// Gives why it failed, or nothing.
std::optional<std::string> call_power_hook(const LiveOptions& options, const char* action,
                                           const std::string& node);

}  // namespace edgewise
