#include "survey/draft/service_draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "outputs/readings/service_summary.h"

namespace edgewise {
namespace {

std::string check_text(const HeldOutCheck& check) {
  std::string text =
      fmt::format("held out, predicted and observed: a mean of {:.1f} and {:.1f} ms",
                  1e3 * check.mean_latency_s.predicted, 1e3 * check.mean_latency_s.observed);
  if (check.within) {
    text += fmt::format("; {:.2f}% and {:.2f}% within {}", 100 * check.within->predicted,
                        100 * check.within->observed, format_duration(check.slo_latency_s));
  }
  return text;
}

class ServiceWriter {
 public:
  ServiceWriter(const FoundTenant& tenant, std::vector<std::string>& warnings)
      : tenant_(&tenant), survey_(&tenant.survey), warnings_(&warnings) {}

  DraftItem entries(const PodSize& pod, Seconds slo_s) && {
    const auto& service = survey_->service;
    if (!service) {
      add_guesses();
    } else {
      keys_ = service_keys(*service);
      add_cpu_use(*service);
      service->io_wait_s ? add_fitted(*service) : add_without_latency(*service);
    }
    add_timeout(slo_s);
    add_balancer();
    add_startup(pod);
    add_shutdown();
    return std::move(entries_);
  }

 private:
  void warn(std::string_view text) const {
    warnings_->push_back(fmt::format("{}: {}", tenant_->name, text));
  }
  void add(const char* key, std::string_view source) {
    entries_.push_back({key, keys_[key], std::string(source)});
  }
  void assume(const char* key, std::string_view why) {
    entries_.push_back(assumed_entry(key, keys_[key], why));
  }

  void add_guesses() {
    warn(tenant_->known
             ? fmt::format("its `service` is left as it is, because {}", survey_->why_no_service)
             : fmt::format("its CPU time a request is assumed, because {}; measure it with "
                           "`edgewise calibrate`",
                           survey_->why_no_service));
    entries_ = {
        assumed_entry("cpu_per_request", format_duration(assumed_cpu_per_request_s),
                      "see edgewise calibrate"),
        assumed_entry("concurrency", "1", "as are cv, io_wait and queue; see edgewise calibrate")};
  }

  void add_cpu_use(const ServiceEstimate& service) {
    const auto& interval = service.cpu_per_request_s.interval_95;
    if (service.cpu_is_a_bound) {
      assume("cpu_per_request", "an upper bound");
    } else if (interval) {
      add("cpu_per_request", fmt::format("measured; 95% interval {:.3g} to {:.3g} ms",
                                         1e3 * interval->first, 1e3 * interval->second));
    } else {
      add("cpu_per_request", "measured");
    }
    if (service.idle_cores) {
      service.cpu_is_a_bound ? assume("idle_cpu", "the rest of its use")
                             : add("idle_cpu", "measured");
    }
    for (const std::string& warning : service.warnings) {
      warn(warning);
    }
  }

  void add_fitted(const ServiceEstimate& service) {
    constexpr std::string_view fitted = "fitted to its latency";
    add("io_wait", fitted);
    const auto add_or_assume = [&](const char* key, bool is_a_bound, std::string_view bound) {
      is_a_bound ? assume(key, bound) : add(key, fitted);
    };
    if (service.io_cv) {
      add_or_assume("io_cv", service.io_cv_is_a_bound, "the most that its latency allows");
    }
    add_or_assume("cv", service.cv_is_a_bound, "the most that its latency allows");
    add_or_assume("concurrency", service.concurrency_is_a_bound,
                  "the least that its latency allows; more would fit too");
    assume("queue", "long enough for the slowest requests that were answered");
  }

  // A request uses at most one core.
  void add_without_latency(const ServiceEstimate& service) {
    warn(fmt::format(
        "its io_wait, cv and concurrency are {}, because {}; measure them with `edgewise "
        "calibrate`",
        tenant_->known ? "not fitted" : "assumed", survey_->why_no_latency));
    const double idle_cores = service.idle_cores ? service.idle_cores->value : 0;
    const double cores = std::clamp(survey_->busy_pod_cores.value_or(0) - idle_cores, 1.0, 1e4);
    const int concurrency = static_cast<int>(std::ceil(cores));
    entries_.push_back(assumed_entry("cv", "1", "as for exponential times; io_wait is left at 0"));
    entries_.push_back(assumed_entry("concurrency", std::to_string(concurrency),
                                     "the least that its CPU use allows"));
    if (concurrency > 1) {
      entries_.push_back(assumed_entry("queue", std::to_string(Service().queue - 1 + concurrency),
                                       "as many may wait as by default"));
    }
  }

  void add_timeout(Seconds slo_s) {
    const Seconds for_slowest_s = survey_->service ? survey_->service->timeout_s.value_or(0) : 0;
    if (for_slowest_s > 2 * slo_s) {
      assume("timeout", "twice the time of the slowest requests that were answered");
    } else if (2 * slo_s > Service().timeout_s) {
      entries_.push_back(assumed_entry("timeout", format_duration(2 * slo_s), "twice the SLO"));
    }
  }

  void add_balancer() {
    if (const std::string& why = tenant_->why_by_connection; !why.empty()) {
      entries_.push_back(
          assumed_entry("balancer", "connections", why + ", so its ClusterIP is used"));
    } else if (keys_.contains("balancer")) {
      add("balancer",
          "its gateway's; with random, only a bolder service fits its latency, or none");
    }
  }

  void add_startup(const PodSize& pod) {
    if (const auto startup = startup_range_of(*tenant_->workload)) {
      entries_.push_back({"startup",
                          fmt::format("{{min: {}, max: {}}}", format_duration(startup->least_s),
                                      format_duration(startup->most_s)),
                          "of the running pods"});
    }
    const auto within_limit = [&](double cores) {
      constexpr Millicores highest_in_a_site_file = 10'000'000;
      return format_cpu(std::llround(
          1e3 * std::min(cores, to_cores(pod.cpu_limit.value_or(highest_in_a_site_file)))));
    };
    if (const auto& use = survey_->startup) {
      entries_.push_back(
          {"startup_cpu", within_limit(use->cores),
           fmt::format("measured in {} start{}", use->pods, use->pods == 1 ? "" : "s")});
    } else if (survey_->service) {
      entries_.push_back(assumed_entry("startup_cpu", within_limit(1),
                                       "all that one thread can use, as no start was seen"));
    }
  }

  void add_shutdown() {
    constexpr Seconds default_grace_s = 30;
    const Json& given = part_of(tenant_->workload->pod_spec, "terminationGracePeriodSeconds");
    const Seconds grace_s = given.is_number() ? given.get<Seconds>() : default_grace_s;
    entries_.push_back(assumed_entry("shutdown", format_duration(std::clamp(grace_s, 0.0, day_s)),
                                     "its whole grace period; most pods stop sooner"));
  }

  const FoundTenant* tenant_;
  const TenantSurvey* survey_;
  std::vector<std::string>* warnings_;
  Json keys_;
  DraftItem entries_;
};

}  // namespace

DraftEntry service_entry(const FoundTenant& tenant, const PodSize& pod, Seconds slo_s,
                         std::vector<std::string>& warnings) {
  const auto check = held_out_check(tenant, slo_s);
  return {.key = "service",
          .comment = check ? check_text(*check) : "",
          .entries = ServiceWriter(tenant, warnings).entries(pod, slo_s)};
}

std::optional<HeldOutCheck> held_out_check(const FoundTenant& tenant, Seconds slo_s) {
  if (!tenant.survey.held_out) {
    return std::nullopt;
  }
  const auto& [edges_s, predicted, observed] = *tenant.survey.held_out;
  HeldOutCheck check{tenant.name, {predicted.mean_s, observed.mean_s}, slo_s};
  if (const auto edge = std::ranges::find(edges_s, slo_s); edge != edges_s.end()) {
    const auto at = edge - edges_s.begin();
    check.within = {1 - predicted.slower[at], 1 - observed.slower[at]};
  }
  return check;
}

}  // namespace edgewise
