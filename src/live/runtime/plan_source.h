#pragma once

#include <filesystem>

#include "live/plans/followed_plan.h"

namespace edgewise {

// Throws InputError if the plan cannot be run, as when it lacks a query that it needs.
StandalonePlan read_runnable_plan(const std::filesystem::path& path,
                                  const std::string& prometheus_url);

// Where the controller's plan comes from: its file, which may change, and that plan's renewals.
class PlanSource {
 public:
  PlanSource(std::filesystem::path path, std::string prometheus_url, StandalonePlan given);

  void follow_renewals(Kubernetes& kubernetes, const std::string& in_namespace);
  std::string follows() const { return renewals_ ? given_.checksum : ""; }

  // The plan to run in place of the one with this fingerprint, if there is one. Throws
  // std::runtime_error if the cluster cannot be read.
  std::optional<StandalonePlan> successor_of(const std::string& running, Journal& journal);

 private:
  void read_file_again();

  std::filesystem::path path_;
  std::string prometheus_url_;
  std::filesystem::file_time_type changed_;
  StandalonePlan given_;
  std::string fault_;  // of the file, as it is now
  std::optional<FollowedPlan> renewals_;
};

}  // namespace edgewise
