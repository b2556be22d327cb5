#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "calibration/latency_fit.h"
#include "cli/flags/flag_value.h"
#include "cli/flags/prometheus_flags.h"
#include "cli/usage_io.h"
#include "io/json_text.h"
#include "model/names.h"
#include "model/spelling.h"
#include "outputs/readings/service_summary.h"
#include "readers/load_test/load_test_file.h"
#include "survey/metrics/measured_latency.h"
#include "survey/metrics/pod_queries.h"

namespace edgewise {
namespace {

struct CalibrateFlags {
  std::vector<std::string> files;
  std::string column;
  std::optional<int> pods;
  std::optional<std::string> cpu_limit;
  std::optional<std::string> cpu_used;
  PrometheusFlags prometheus;
  UseQueries queries;
  LatencyQueries latency;
  std::string balancer = "random";
  std::optional<std::string> deployment;
};

double parse_some_cores(std::string_view text) {
  const Millicores cpu = parse_cpu(text);
  if (cpu == 0) {
    throw ValueError("write more than 0, such as 500m");
  }
  return to_cores(cpu);
}

ServiceEstimate calibrate_from_files(const CalibrateFlags& flags) {
  LoadTarget target{
      .pods = flags.pods.value_or(1),
      .cores = flag_value("--cpu-limit", flags.cpu_limit.value_or("1"), parse_some_cores)};
  if (flags.cpu_used) {
    target.used_cores = flag_value("--cpu-used", *flags.cpu_used, parse_some_cores);
  }
  std::vector<LoadStage> stages;
  for (const std::string& file : flags.files) {
    std::ranges::move(read_load_test(file, flags.column), std::back_inserter(stages));
  }
  return estimate_from_load(stages, target);
}

PodSetting pod_setting(const CalibrateFlags& flags) {
  PodSetting setting{.balancer =
                         flag_value("--balancer", flags.balancer, [](std::string_view text) {
                           return static_cast<Balancer>(place_among(text, balancer_names()));
                         })};
  if (flags.cpu_limit) {
    setting.cpu_limit =
        std::llround(1e3 * flag_value("--cpu-limit", *flags.cpu_limit, parse_some_cores));
  }
  return setting;
}

void warn_of_bounds(ServiceEstimate& service) {
  if (service.concurrency_is_a_bound) {
    service.warnings.emplace_back(
        "concurrency is the least that the history allows; it may be far more");
  }
  for (const auto& [key, is_a_bound] :
       {std::pair{"cv", service.cv_is_a_bound}, {"io_cv", service.io_cv_is_a_bound}}) {
    if (is_a_bound) {
      service.warnings.push_back(
          fmt::format("{} is the most that the history allows; it may be far less", key));
    }
  }
}

ServiceEstimate calibrate_from_prometheus(const CalibrateFlags& flags) {
  UseQueries queries = flags.queries;
  if (flags.deployment) {
    flag_value("--deployment", *flags.deployment, [&](std::string_view text) {
      const std::size_t slash = text.find('/');
      const std::string space =
          slash == std::string_view::npos ? "default" : parse_namespace(text.substr(0, slash));
      const std::string name = parse_deployment(text.substr(slash + 1));
      queries.cores = queries.cores.empty() ? cpu_query(space, name) : queries.cores;
      queries.pods = queries.pods.empty() ? pods_query(space, name) : queries.pods;
    });
  }
  if (queries.rate.empty() || queries.cores.empty()) {
    throw InputError("--prometheus needs --query, and --deployment or --cpu-query; add them");
  }
  const bool has_latency = !flags.latency.mean.empty();
  if ((has_latency && queries.pods.empty()) || (!has_latency && !flags.latency.buckets.empty())) {
    throw InputError(
        "a fit to latency needs --latency-query, and --deployment or --pods-query; add them");
  }
  const PodSetting setting = pod_setting(flags);
  Prometheus prometheus(*flags.prometheus.settings());
  const Lookback lookback{time_now(), flags.prometheus.history_s()};
  const std::vector<UseStep> steps = fetch_use(prometheus, queries, lookback);
  ServiceEstimate service = regress_cpu(use_in_blocks(steps));
  if (has_latency) {
    service = fit_latency(std::move(service),
                          fetch_latency(prometheus, flags.latency, steps, lookback), setting);
    warn_of_bounds(service);
  } else {
    service.warnings.emplace_back(
        "CPU use cannot tell cv, io_wait or concurrency; --latency-query or a load test can");
  }
  if (const std::string why = prometheus.take_why_partial(); !why.empty()) {
    service.warnings.push_back(partial_history_note(why));
  }
  if (queries.pods.empty() && service.idle_cores) {
    service.warnings.emplace_back(
        "idle_cpu is that of all pods together; give --pods-query for one pod's");
  }
  return service;
}

ExitStatus run_calibrate(const CommonOptions& common, const CalibrateFlags& flags) {
  if (flags.files.empty() != flags.prometheus.url.has_value()) {
    throw InputError("give either the files of a load test, or --prometheus");
  }
  ServiceEstimate service;
  try {
    service = flags.files.empty() ? calibrate_from_prometheus(flags) : calibrate_from_files(flags);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("cannot calibrate: {}", error.what()));
  }
  print_warnings(service.warnings);
  fmt::print("{}",
             common.json ? json_text(service_summary(service)) : service_summary_text(service));
  return ExitStatus::done;
}

}  // namespace

Command calibrate_command() {
  const auto given = std::make_shared<CalibrateFlags>();
  std::vector<Flag> flags = {
      {"FILE", &given->files,
       "Output of hey, k6, JMeter or Locust; best one light run and one heavy"},
      {"--column", &given->column, "Take only the requests of this name or label", "NAME"},
      {"--pods", WholeNumber{&given->pods, 1, 100'000}, "Pods that took the load (default 1)"},
      {"--cpu-limit", &given->cpu_limit,
       "The most CPU that one of them can use (default: 1 in a load test, else none)", "CPU"},
      {"--cpu-used", &given->cpu_used, "What they used together under the heaviest load", "CPU"}};
  given->prometheus.add_to(flags);
  flags.insert(
      flags.end(),
      {{"--query", &given->queries.rate, "Requests a second", "PROMQL"},
       {"--deployment", &given->deployment, "Whose CPU and pods cAdvisor counts", "NAMESPACE/NAME"},
       {"--cpu-query", &given->queries.cores, "Cores in use, in place of cAdvisor's", "PROMQL"},
       {"--pods-query", &given->queries.pods, "Running pods, in place of cAdvisor's", "PROMQL"},
       {"--latency-query", &given->latency.mean, "The mean latency in seconds", "PROMQL"},
       {"--buckets-query", &given->latency.buckets, "Requests a second by `le`, in seconds",
        "PROMQL"},
       {"--balancer", &given->balancer, "The gateway's, to try beside random", "NAME"}});
  return {.name = "calibrate",
          .job = "Estimate a tenant's service from a load test or from Prometheus",
          .flags = flags,
          .run = [given](const CommonOptions& common) { return run_calibrate(common, *given); }};
}

}  // namespace edgewise
