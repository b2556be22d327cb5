#pragma once

#include <atomic>
#include <filesystem>

#include "cluster/kubernetes/kubeconfig.h"
#include "live/runtime/options.h"
#include "outputs/plan/plan_file.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

struct RunSettings {
  std::filesystem::path plan;
  LiveOptions options;
  ClusterAccess access;
  PrometheusSettings prometheus;  // with no URL, the plan's is taken
  std::optional<std::string> listen;
  std::optional<std::filesystem::path> record;
};

// Throws InputError if the plan cannot be run, as when it lacks a query that it needs.
StandalonePlan read_runnable_plan(const std::filesystem::path& path,
                                  const std::string& prometheus_url);

// Steps the controller once a metrics interval until `stop` is set. After the start, nothing that
// the cluster, Prometheus or the plan's file does makes it give up.
void run_live(const RunSettings& settings, StandalonePlan plan, const std::atomic<bool>& stop);

}  // namespace edgewise
