#include "policy/tenant/data_check.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "policy/control_options.h"

namespace edgewise {
namespace {

constexpr int longest_run_of_steps = 1'000'000;

double cores_in(const TenantSample& sample) {
  return std::reduce(sample.pod_cores.begin(), sample.pod_cores.end());
}

}  // namespace

DataCheck::DataCheck(const Site& site, const Tenant& tenant, bool counts_requests,
                     const Json& state)
    : tenant_(&tenant), interval_s_(site.metrics.interval_s), counts_requests_(counts_requests) {
  if (!state.is_null()) {
    good_steps_ = integer_at(state, "good_steps", 0, longest_run_of_steps);
    doubtful_steps_ = integer_at(state, "doubtful_steps", 0, longest_run_of_steps);
    fresh_for_s_ = number_at(state, "fresh_for_s", 0, never);
  }
}

Json DataCheck::state() const {
  return {{"good_steps", good_steps_},
          {"doubtful_steps", doubtful_steps_},
          {"fresh_for_s", fresh_for_s_}};
}

// A site file may know nothing of what probes and sidecars burn, so some is allowed for them.
bool DataCheck::is_idle(const TenantObservation& seen) const {
  constexpr double background_cores_a_pod = 0.02;
  constexpr double clearly_busy_cores = 0.1;
  const Service& service = tenant_->service;
  const auto pods = static_cast<double>(seen.sample->pod_cores.size());
  return cores_in(*seen.sample) <=
         pods * (2 * to_cores(service.idle_cpu) + background_cores_a_pod) +
             2 * seen.starting * to_cores(service.startup_cpu) + clearly_busy_cores;
}

DataCheck::Trust DataCheck::trust_in(const TenantObservation& seen) const {
  if (seen.deployment.is_absent) {
    return Trust::quiet;
  }
  if (seen.sample == nullptr) {
    return Trust::missing;
  }
  const TenantSample& sample = *seen.sample;
  // A preset's query gives zero for a counter that is not there, as for one that was renamed.
  if (sample.requests == TenantSample::Requests::counted) {
    if (sample.arrivals > 0 || !counts_requests_) {
      return Trust::fresh;
    }
    if (seen.lacks_pod_metrics()) {
      return Trust::quiet;
    }
    return is_idle(seen) ? Trust::fresh : Trust::suspect;
  }
  if (seen.lacks_pod_metrics()) {
    return sample.pods_are_new ? Trust::quiet : Trust::missing;
  }
  if (sample.requests == TenantSample::Requests::not_asked) {
    return Trust::fresh;
  }
  return is_idle(seen) || !counts_requests_ ? Trust::quiet : Trust::missing;
}

void DataCheck::judge(const TenantObservation& seen) {
  trust_ = trust_in(seen);
  doubtful_steps_ = is_doubtful() ? std::min(doubtful_steps_ + 1, longest_run_of_steps) : 0;
  if (is_unusable()) {
    note_gap();
  } else if (!is_doubtful()) {
    good_steps_ = std::min(good_steps_ + 1, steps_to_be_sure);
    fresh_for_s_ = trust_ == Trust::fresh ? fresh_for_s_ + interval_s_ : 0;
  }
}

void DataCheck::note_gap() {
  good_steps_ = 0;
  fresh_for_s_ = 0;
}

bool DataCheck::is_sure() const {
  return good_steps_ >= steps_to_be_sure;
}

// A request may keep a pod busy until its time-out.
bool DataCheck::is_blind() const {
  return doubtful_steps_ >= steps_to_be_sure &&
         (trust_ == Trust::missing || doubtful_steps_ * interval_s_ > tenant_->service.timeout_s);
}

std::string DataCheck::fault(const TenantObservation& seen) const {
  if (seen.deployment.is_absent) {
    return "the cluster has no such Deployment; check the site file's `kubernetes`";
  }
  if (seen.sample == nullptr) {
    return std::string(seen.why_no_sample);
  }
  if (trust_ == Trust::suspect) {
    return fmt::format(
        "its query gives no requests while its pods use {:.2f} cores; check the query",
        cores_in(*seen.sample));
  }
  if (seen.sample->requests != TenantSample::Requests::no_series) {
    return "metrics-server has no fresh sample of its pods";
  }
  return trust_ == Trust::quiet
             ? "queries.arrivals: it is empty; the rest of the site carries on"
             : "queries.arrivals: it is empty, and its pods are not known to be idle";
}

}  // namespace edgewise
