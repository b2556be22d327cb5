#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "live/runtime/journal.h"
#include "model/series.h"

namespace edgewise {

// The name of the index's ConfigMap, with which those of the kept plans start.
inline constexpr const char* plan_index_name = "edgewise-plans";

struct KeptPlan {
  int number = 0;
  std::string checksum;
  UnixTime kept = 0;
  std::string origin;  // given, renewed or applied
  std::string why;     // it took over, waits or was left
  std::string
      site;  // the checksum of the operator's site file, if it was made from an update of that
  int replaced = 0;  // the plan that ran before it
  bool has_run = false;
  bool was_applied = false;  // it took over through `apply`
};

// Which plans are kept, and which of them runs. The number 0 stands for none.
struct PlanIndex {
  // The last re-plan, if it is under way or has failed.
  struct Renewal {
    std::string id;
    UnixTime started = 0;
    UnixTime alive_until = 0;  // it puts this off for as long as it lives
    std::string failure;
  };

  std::string given;     // the checksum of the operator's plan, from which the running one descends
  int running = 0;       // if none, the given plan runs
  int before_given = 0;  // the plan that ran when that one was given
  int waiting = 0;
  bool waiting_is_needed = false;  // it would save more, or the running plan misses
  int applying = 0;                // `apply` has begun to change the cluster for it
  bool is_held = false;            // after a rollback, no plan takes over by itself
  int last_number = 0;             // that a writer has taken
  UnixTime judged_until = 0;       // the end of the last held-out days that said yes or no
  std::vector<KeptPlan> plans;     // oldest first
  Renewal renewal;

  const KeptPlan* find(int number) const;
  KeptPlan* find(int number);
  int number_of(const std::string& checksum) const;  // the latest that has it
  const std::string& running_checksum() const;
  int previous() const;  // that ran before the running one, if it is still kept
  bool has_live_renewal(UnixTime now) const;

  // If the operator has given another plan, that one is the running one from now on.
  void descend_from(const std::string& given_checksum);
  void make_running(int number, std::string why);
  void make_waiting(int number, std::string why, bool is_needed);
  void go_back_to(int number);
  void forget_the_oldest();
};

// What an operator must know: RenewalFailed, and PlanWaits.
std::vector<JournalEntry> problems_in(const PlanIndex& index, const Subject& subject, UnixTime now);

std::string plan_index_text(const PlanIndex& index);
// Throws ValueError if it is damaged, or from a later release.
PlanIndex plan_index_from_text(const std::string& text);

}  // namespace edgewise
