#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace edgewise {

// Whether a node is known to come back once it has been switched off.
struct WakeTest {
  enum class Result : std::uint8_t { untested, under_way, passed, failed };

  Result result = Result::untested;
  std::optional<Seconds> boot_s;  // from its last start to Ready

  bool operator==(const WakeTest&) const = default;
};

// What the controller is doing to a node. It is stored in the node's annotation before each action,
// so a controller that finds it after a crash goes on from there and repeats nothing.
struct PowerMark {
  enum class Stage : std::uint8_t {
    on,  // and left so until `retry_at`
    draining,
    off,  // from just before the hook is called
    booting,
    lost,      // it did not come back, and may be started again at `retry_at`
    still_on,  // it was told to stop and is Ready all the same, so it may yet go off
    drained,   // empty and cordoned, with its power left on
  };

  // A workload that gets extra pods while its own leave the node.
  struct Surge {
    int replicas = 0;   // without them
    int raised_to = 0;  // the most that may have been asked for

    bool operator==(const Surge&) const = default;
  };

  static constexpr Seconds first_pause_s = 5 * minute_s;

  Stage stage = Stage::on;
  Seconds since = -never;
  int failures = 0;  // in a row
  Seconds retry_at = -never;
  Seconds stopped_at = -never;
  Seconds repeated_at = -never;         // when `start` was last sent again
  bool was_ready = false;               // when it was told to start, and ever since
  std::map<std::string, Surge> surges;  // by workload; each stays until its extra pods have ended
  WakeTest wake;                        // which outlasts all stages

  bool keeps_cordoned() const { return stage != Stage::on && stage != Stage::still_on; }
  bool is_down() const { return stage == Stage::off || stage == Stage::lost; }
  bool is_out_of_use() const { return is_down() || stage == Stage::drained; }
  bool is_switched() const { return is_down() || stage == Stage::booting; }
  // Nothing is being done to the node.
  bool is_blank() const { return stage == Stage::on && retry_at == -never && surges.empty(); }
  std::string_view stage_name() const;

  PowerMark moved_to(Stage next, Seconds now) const;
  // With a pause that doubles from five minutes to eight hours.
  PowerMark failed_into(Stage next, Seconds now) const;
  PowerMark cleared() const { return {.surges = surges, .wake = wake}; }

  bool operator==(const PowerMark&) const = default;
};

// Both in the order of their values.
std::vector<std::string_view> stage_names();
std::vector<std::string_view> wake_result_names();

}  // namespace edgewise
