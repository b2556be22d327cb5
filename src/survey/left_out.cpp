#include "survey/left_out.h"

#include <fmt/format.h>

#include <algorithm>

namespace edgewise {
namespace {

bool is_among(const std::vector<OtherWorkload>& others, const ClusterPod& new_pod) {
  return std::ranges::find(others, &new_pod, &OtherWorkload::pod) != others.end();
}

}  // namespace

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most_named = 100;
  if (const std::size_t all = names.size(); all > most_named) {
    names.resize(most_named);
    names.push_back(fmt::format("and {} more", all - most_named));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

void warn_of(const std::vector<std::string>& names, std::string_view what,
             std::vector<std::string>& warnings) {
  if (!names.empty()) {
    warnings.push_back(fmt::format("{}: {}", what, listed(names)));
  }
}

void warn_of_no_node(const std::string& name, std::vector<std::string>& warnings) {
  warnings.push_back(fmt::format("no ready node would take a pod of {}, so it is left out", name));
}

void warn_of_overhead(const Views<SurveyedWorkload>& without_demand,
                      const std::vector<OtherWorkload>& others,
                      std::vector<std::string>& warnings) {
  std::vector<std::string> names;
  for (const SurveyedWorkload* workload : without_demand) {
    if (is_among(others, workload->new_pod)) {
      continue;
    }
    if (workload->hpa) {
      warnings.push_back(
          fmt::format("no demand was found for {}, so it is overhead at today's size although it "
                      "has an HPA; give it a --query",
                      workload->full_name()));
    } else {
      names.push_back(workload->full_name());
    }
  }
  warn_of(names, "no demand was found for these, so they are overhead at today's size", warnings);
}

void warn_of_jobs_and_pending_pods(const Inventory& inventory,
                                   const std::vector<OtherWorkload>& others,
                                   std::vector<std::string>& warnings) {
  std::vector<std::string> jobs;
  std::vector<std::string> pending;
  for (const ClusterPod& pod : inventory.pods) {
    const bool is_replayed =
        std::ranges::any_of(inventory.cron_jobs, [&](const SurveyedCronJob& cron_job) {
          return cron_job.owns(pod) && is_among(others, cron_job.new_pod);
        });
    if (!is_replayed && (pod.runs_to_completion || pod.node.empty())) {
      (pod.runs_to_completion ? jobs : pending).push_back(pod.full_name());
    }
  }
  warn_of(jobs,
          "these pods run to completion, so no room is set aside for them; a drain waits until "
          "they have",
          warnings);
  warn_of(pending, "these pods have no node just now", warnings);
}

}  // namespace edgewise
