#pragma once

#include <utility>

#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

struct Request {
  Seconds arrival = 0;
  Seconds cpu_s = 0;
  RequestCounts* account = nullptr;  // where its fate is scored
};

// Counts one tenant's requests twice: by the minute of their arrival, for the score, and at the
// moment when they are answered or lost, for the metrics.
class RequestMeter {
 public:
  RequestMeter(const Tenant& tenant, std::size_t index, Recording& recording)
      : latency_s_(tenant.slo.latency_s),
        timeout_s_(tenant.service.timeout_s),
        recording_(&recording),
        minutes_(recording.tenants[index].data()) {}

  RequestCounts* account_at(Seconds arrival, bool is_scored) {
    return is_scored ? &minutes_[recording_->minute_at(arrival)].requests : &unscored_;
  }

  void offer(const Request& request) {
    ++request.account->offered;
    ++recent_.offered;
  }

  void lose(const Request& request) {
    ++request.account->lost;
    ++recent_.lost;
  }

  void answer(const Request& request, Seconds now) {
    const Seconds latency_s = now - request.arrival;
    if (latency_s > timeout_s_ + clock_error_s) {
      lose(request);
      return;
    }
    const auto fate =
        latency_s > latency_s_ + clock_error_s ? &RequestCounts::late : &RequestCounts::within;
    for (RequestCounts* counts : {request.account, &recent_}) {
      ++(counts->*fate);
      counts->latency_sum_s += latency_s;
    }
  }

  void add(RequestCounts* account, const RequestCounts& counts) {
    *account += counts;
    recent_ += counts;
  }

  RequestCounts take_recent() { return std::exchange(recent_, {}); }

 private:
  // A request that takes exactly the limit must not be late by the rounding of its two times.
  static constexpr Seconds clock_error_s = 1e-8;

  Seconds latency_s_;
  Seconds timeout_s_;
  const Recording* recording_;
  TenantMinute* minutes_;
  RequestCounts recent_;
  RequestCounts unscored_;
};

}  // namespace edgewise
