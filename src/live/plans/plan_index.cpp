#include "live/plans/plan_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/json_text.h"
#include "io/timestamps.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr int plan_index_version = 1;
constexpr int highest_plan_number = std::numeric_limits<int>::max() - 1;

KeptPlan kept_plan_from(const Json& json) {
  return {.number = integer_at(json, "number", 1, highest_plan_number),
          .checksum = value_at(json, "checksum"),
          .kept = parse_timestamp(text_of(json, {"kept"}), "UTC"),
          .origin = value_at(json, "origin"),
          .why = value_at(json, "why"),
          .site = text_of(json, {"site"}),
          .replaced = integer_at(json, "replaced", 0, highest_plan_number),
          .has_run = value_at(json, "has_run"),
          .was_applied = value_at(json, "was_applied")};
}

PlanIndex plan_index_from(const Json& json) {
  const auto number_of = [&](const char* key) {
    return integer_at(json, key, 0, highest_plan_number);
  };
  PlanIndex index{.given = value_at(json, "given"),
                  .running = number_of("running"),
                  .before_given = number_of("before_given"),
                  .waiting = number_of("waiting"),
                  .waiting_is_needed = value_at(json, "waiting_is_needed"),
                  .applying = number_of("applying"),
                  .is_held = value_at(json, "held"),
                  .last_number = number_of("last_number"),
                  .judged_until = parse_timestamp(text_of(json, {"judged_until"}), "UTC")};
  std::ranges::transform(value_at(json, "plans"), std::back_inserter(index.plans), kept_plan_from);
  for (const int number : {index.running, index.waiting, index.applying}) {
    if (number != 0 && index.find(number) == nullptr) {
      throw ValueError(fmt::format("it names plan {}, and does not list it", number));
    }
  }
  if (const Json& renewal = part_of(json, "renewal"); !renewal.is_null()) {
    index.renewal = {.id = value_at(renewal, "id"),
                     .started = parse_timestamp(text_of(renewal, {"started"}), "UTC"),
                     .alive_until = parse_timestamp(text_of(renewal, {"alive_until"}), "UTC"),
                     .failure = value_at(renewal, "failure")};
  }
  return index;
}

}  // namespace

const KeptPlan* PlanIndex::find(int number) const {
  const auto found = std::ranges::find(plans, number, &KeptPlan::number);
  return found == plans.end() ? nullptr : &*found;
}

KeptPlan* PlanIndex::find(int number) {
  const auto found = std::ranges::find(plans, number, &KeptPlan::number);
  return found == plans.end() ? nullptr : &*found;
}

const std::string& PlanIndex::running_checksum() const {
  return running == 0 ? given : find(running)->checksum;
}

int PlanIndex::number_of(const std::string& checksum) const {
  const auto found = std::ranges::find(plans.rbegin(), plans.rend(), checksum, &KeptPlan::checksum);
  return found == plans.rend() ? 0 : found->number;
}

int PlanIndex::previous() const {
  const int number = running == 0 ? before_given : find(running)->replaced;
  return find(number) == nullptr ? 0 : number;
}

bool PlanIndex::has_live_renewal(UnixTime now) const {
  return !renewal.id.empty() && renewal.failure.empty() && now <= renewal.alive_until;
}

void PlanIndex::descend_from(const std::string& given_checksum) {
  if (given != given_checksum) {
    given = given_checksum;
    // After `apply`, the operator gives the chart the plan that already runs.
    if (running == 0 || find(running)->checksum != given) {
      before_given = std::exchange(running, 0);
    }
    waiting = applying = 0;
    waiting_is_needed = is_held = false;
  }
}

void PlanIndex::make_running(int number, std::string why) {
  KeptPlan& plan = *find(number);
  if (running != number) {
    plan.replaced = running;
  }
  plan.why = std::move(why);
  plan.has_run = true;
  running = number;
  waiting = applying = 0;
  waiting_is_needed = is_held = false;
}

void PlanIndex::make_waiting(int number, std::string why, bool is_needed) {
  find(number)->why = std::move(why);
  waiting = number;
  waiting_is_needed = is_needed;
}

// The plan keeps its own predecessor, so that a second rollback goes further back.
void PlanIndex::go_back_to(int number) {
  const int replaced = find(number)->replaced;
  if (running != 0 && running != number) {
    find(running)->why = "the operator rolled it back";
  }
  make_running(number, "the operator went back to it");
  find(number)->replaced = replaced;
  is_held = true;
}

// Plans that never ran go first, so that weeks of them do not push out those to go back to.
void PlanIndex::forget_the_oldest() {
  constexpr std::size_t most_kept = 6;
  const int way_back = previous();
  for (const bool has_run : {false, true}) {
    for (auto plan = plans.begin(); plan != plans.end() && plans.size() > most_kept;) {
      const bool is_in_use = plan->number == running || plan->number == waiting ||
                             plan->number == applying || plan->number == way_back;
      plan = plan->has_run == has_run && !is_in_use ? plans.erase(plan) : plan + 1;
    }
  }
}

std::vector<JournalEntry> problems_in(const PlanIndex& index, const Subject& subject,
                                      UnixTime now) {
  std::vector<JournalEntry> problems;
  if (const PlanIndex::Renewal& renewal = index.renewal;
      !renewal.id.empty() && !index.has_live_renewal(now)) {
    problems.push_back(
        {subject, "RenewalFailed",
         fmt::format("the re-plan of {} made no plan, and the running one stays: {}",
                     format_timestamp(renewal.started),
                     renewal.failure.empty()
                         ? "it was killed, or lost the cluster; see its pod, and its memory limit"
                         : renewal.failure),
         true});
  }
  if (index.applying != 0) {
    problems.push_back(
        {subject, "PlanWaits",
         fmt::format("the change to plan {} has not finished; if it was cut short, run the same "
                     "`edgewise apply` or `edgewise rollback` again",
                     index.applying),
         true});
  } else if (index.waiting != 0 && index.waiting_is_needed) {
    problems.push_back(
        {subject, "PlanWaits",
         fmt::format("plan {0} waits, as {1}; `edgewise plans {0} -o DIR` fetches it",
                     index.waiting, index.find(index.waiting)->why),
         true});
  }
  return problems;
}

std::string plan_index_text(const PlanIndex& index) {
  Json json = {{"version", plan_index_version},
               {"given", index.given},
               {"running", index.running},
               {"before_given", index.before_given},
               {"waiting", index.waiting},
               {"waiting_is_needed", index.waiting_is_needed},
               {"applying", index.applying},
               {"held", index.is_held},
               {"last_number", index.last_number},
               {"judged_until", format_timestamp(index.judged_until)},
               {"plans", Json::array()}};
  for (const KeptPlan& plan : index.plans) {
    json["plans"].push_back({{"number", plan.number},
                             {"checksum", plan.checksum},
                             {"kept", format_timestamp(plan.kept)},
                             {"origin", plan.origin},
                             {"why", plan.why},
                             {"site", plan.site},
                             {"replaced", plan.replaced},
                             {"has_run", plan.has_run},
                             {"was_applied", plan.was_applied}});
  }
  if (const PlanIndex::Renewal& renewal = index.renewal; !renewal.id.empty()) {
    json["renewal"] = {{"id", renewal.id},
                       {"started", format_timestamp(renewal.started)},
                       {"alive_until", format_timestamp(renewal.alive_until)},
                       {"failure", renewal.failure}};
  }
  return compact_text(json);
}

PlanIndex plan_index_from_text(const std::string& text) try {
  const Json json = parse_json(text);
  if (integer_at(json, "version", 1, std::numeric_limits<int>::max()) > plan_index_version) {
    throw ValueError("a later release wrote it");
  }
  return plan_index_from(json);
} catch (const Json::exception& error) {
  throw ValueError(error.what());
}

}  // namespace edgewise
