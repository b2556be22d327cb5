// The exact traffic against a naive simulation, which works out every request's speed afresh at
// every event, and takes every period of a CPU limit in turn.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/sites.h"
#include "world/traffic/exact_traffic.h"

namespace edgewise {
namespace {

// One server, and one pod for each tenant.
class NaiveServer {
 public:
  explicit NaiveServer(const Site& site)
      : site_(&site),
        pods_(site.tenants.size()),
        counts_(site.tenants.size()),
        quota_left_s_(site.tenants.size(), never) {
    begin_period();
  }

  const RequestCounts& counts(std::size_t tenant) const { return counts_[tenant]; }
  Seconds cpu_s() const { return cpu_s_; }

  void arrive(std::size_t tenant, const Request& request) {
    run_until(request.arrival);
    const Service& service = site_->tenants[tenant].service;
    if (std::ssize(pods_[tenant]) < service.queue) {
      pods_[tenant].push_back({request.arrival, request.cpu_s, service.io_wait_s});
    } else {
      ++counts_[tenant].lost;
    }
  }

  void run_until(Seconds time) {
    while (now_ < time) {
      const std::vector<double> speeds = request_speeds();
      const Seconds next = std::min(time, period_end());
      Seconds step = next - now_;
      std::vector<double> cores(pods_.size());
      for_each_in_a_slot([&](std::size_t pod, Job& job) {
        if (job.cpu_s > 0 && speeds[pod] > 0) {
          step = std::min(step, job.cpu_s / speeds[pod]);
          cores[pod] += speeds[pod];
        } else if (job.cpu_s == 0 && job.io_s > 0) {
          step = std::min(step, job.io_s);
        }
      });
      for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
        step = cores[pod] > 0 ? std::min(step, quota_left_s_[pod] / cores[pod]) : step;
      }
      for_each_in_a_slot([&](std::size_t pod, Job& job) {
        const Seconds used_s = job.cpu_s > 0 ? step * speeds[pod] : 0;
        cpu_s_ += used_s;
        take(quota_left_s_[pod], used_s);
        take(job.cpu_s > 0 ? job.cpu_s : job.io_s, job.cpu_s > 0 ? used_s : step);
      });
      now_ = step == next - now_ ? next : now_ + step;
      if (now_ >= period_end()) {
        begin_period();
      }
      answer_finished();
    }
  }

 private:
  struct Job {
    Seconds arrival;
    Seconds cpu_s;
    Seconds io_s;
  };

  void for_each_in_a_slot(const std::function<void(std::size_t, Job&)>& visit) {
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      const std::size_t slots = site_->tenants[pod].service.concurrency;
      for (std::size_t at = 0; at < std::min(slots, pods_[pod].size()); ++at) {
        visit(pod, pods_[pod][at]);
      }
    }
  }

  static void take(Seconds& left_s, Seconds used_s) {
    left_s = left_s - used_s < 1e-12 ? 0 : left_s - used_s;
  }

  Seconds period_end() const { return periods_ / 10.0; }

  // What it has not used of 2 ms of credit is kept.
  void begin_period() {
    ++periods_;
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      const std::optional<Millicores> limit = site_->tenants[pod].pod.cpu_limit;
      quota_left_s_[pod] =
          limit ? to_cores(*limit) / 10 + std::min(quota_left_s_[pod], 0.002) : never;
    }
  }

  // Each gets min(what it wants, level * its weight), at the level that uses up the cores.
  static std::vector<double> fill(double cores, const std::vector<double>& wanted,
                                  const std::vector<double>& weights) {
    std::vector<double> granted(wanted.size());
    double low = 0;
    double high = 1e2;
    for (int halving = 0; halving < 56; ++halving) {
      for (std::size_t at = 0; at < wanted.size(); ++at) {
        granted[at] = std::min(wanted[at], (low + high) / 2 * weights[at]);
      }
      (std::reduce(granted.begin(), granted.end()) > cores ? high : low) = (low + high) / 2;
    }
    return granted;
  }

  // The Burstable pods' parent is one more beside the Guaranteed pods.
  std::vector<double> request_speeds() {
    std::vector<double> computing(pods_.size());
    for_each_in_a_slot([&](std::size_t pod, Job& job) {
      computing[pod] += job.cpu_s > 0 && quota_left_s_[pod] > 0 ? 1 : 0;
    });
    std::vector<double> speeds(pods_.size());
    if (std::ranges::max(computing) == 0) {
      return speeds;
    }
    std::vector<double> at_top(pods_.size() + 1);
    std::vector<double> in_parent(pods_.size());
    std::vector<double> weights;
    Millicores burstable = 0;
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      const PodSize& size = site_->tenants[pod].pod;
      (size.guaranteed ? at_top : in_parent)[pod] = computing[pod];
      burstable += size.guaranteed ? 0 : size.cpu_request;
      weights.push_back(cpu_weight(size.cpu_request));
    }
    at_top.back() = std::reduce(in_parent.begin(), in_parent.end());
    weights.push_back(cpu_weight(burstable));
    at_top = fill(to_cores(site_->servers[0].capacity.cpu), at_top, weights);
    in_parent = fill(at_top.back(), in_parent, weights);
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      speeds[pod] = (at_top[pod] + in_parent[pod]) / std::max(1.0, computing[pod]);
    }
    return speeds;
  }

  void answer_finished() {
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      std::erase_if(pods_[pod], [&](const Job& job) {
        const bool is_done = job.cpu_s == 0 && job.io_s == 0 && quota_left_s_[pod] > 0;
        counts_[pod].latency_sum_s += is_done ? now_ - job.arrival : 0;
        return is_done;
      });
    }
  }

  const Site* site_;
  std::vector<std::vector<Job>> pods_;
  Seconds now_ = 0;
  std::vector<RequestCounts> counts_;
  Seconds cpu_s_ = 0;
  std::vector<Seconds> quota_left_s_;
  int periods_ = 0;
};

Site arbitrary_busy_server() {
  Site site = test_site(1, {});
  site.servers[0].capacity.cpu = *rc::gen::element(1000, 1500, 3000, 4500, 7000, 200000);
  // A server whose pods all take one request at a time, with no I/O, has a path of its own.
  const bool all_simple = *rc::gen::arbitrary<bool>();
  for (const char* name : {"a", "b", "c"}) {
    Tenant tenant = test_tenant(name);
    tenant.service.timeout_s = 1e6;
    tenant.service.cpu_per_request_s = *rc::gen::element(0.03, 0.1);
    tenant.service.concurrency = all_simple ? 1 : *rc::gen::element(1, 1, 2, 5, 20);
    tenant.service.queue = *rc::gen::element(1, 3, 20);
    tenant.service.io_wait_s = all_simple ? 0 : *rc::gen::element(0.0, 0.07);
    tenant.service.balancer = *rc::gen::element(Balancer::random, Balancer::least_requests);
    tenant.pod.cpu_request = *rc::gen::element(10, 28, 100, 300);
    tenant.pod.cpu_limit =
        *rc::gen::element<std::optional<Millicores>>(300, 800, 990, 1500, 2500, std::nullopt);
    if (tenant.pod.cpu_limit && *rc::gen::element(true, false, false)) {
      tenant.pod.cpu_request = *tenant.pod.cpu_limit;
      tenant.pod.guaranteed = true;
    }
    site.tenants.push_back(tenant);
  }
  return site;
}

RC_GTEST_PROP(Contention, AgreesWithANaiveSimulation, ()) {
  const Site site = arbitrary_busy_server();
  const History history = history_of_rates({3, 24, 0, 6}, 1, site.tenants.size());
  const Window window = all_of_history(history);
  const auto seed = *rc::gen::arbitrary<std::uint64_t>();
  const Seconds step_s = *rc::gen::element(0.03, 0.4, 4.0);

  Recording recording(0, window.end, site.tenants.size(), false);
  Meters meters(site, recording);
  meters.pod_cpu_s.resize(site.tenants.size());
  ExactTraffic traffic(site, history, window, seed, meters);
  std::vector<std::pair<Request, std::size_t>> requests;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    traffic.open(tenant, tenant, 0, 0);
    Arrivals same(site.tenants[tenant], history.demand[tenant], window, seed,
                  meters.request_meters[tenant]);
    for (; same.next().request.arrival != never; same.pop()) {
      requests.emplace_back(same.next().request, tenant);
    }
  }
  for (int step = 1; step_s * (step - 1) < window.end; ++step) {
    traffic.advance(step_s * step);
  }
  traffic.finish();

  NaiveServer naive(site);
  std::ranges::sort(requests, {}, [](const auto& entry) { return entry.first.arrival; });
  for (const auto& [request, tenant] : requests) {
    naive.arrive(tenant, request);
  }
  naive.run_until(60);

  RC_ASSERT(std::abs(meters.server_cpu_s[0] - naive.cpu_s()) < 1e-6);
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const RequestCounts counts = meters.request_meters[tenant].take_recent();
    RC_ASSERT(counts.lost == naive.counts(tenant).lost);
    RC_ASSERT(std::abs(counts.latency_sum_s - naive.counts(tenant).latency_sum_s) < 1e-6);
  }
}

// The naive simulation has no waits that vary, and too few requests to meet each end of a free run.
RC_GTEST_PROP(Contention, AFreeRunAgreesWithEvents, ()) {
  Site site = arbitrary_busy_server();
  // Its overloads must be short: in a long one, a rounding error doubles many times over.
  site.servers[0].capacity.cpu = *rc::gen::element(3000, 4500, 7000, 400000);
  for (Tenant& tenant : site.tenants) {
    tenant.service.balancer = Balancer::random;
    tenant.service.concurrency = *rc::gen::element(2, 4, 100);
    tenant.service.queue = *rc::gen::element(3, 30);
    tenant.service.io_cv = *rc::gen::element(0.0, 1.0);
  }
  const History history =
      history_of_rates({10, 40, 3, 3, 20, 3, 3, 30, 3, 3, 15, 15}, 2, site.tenants.size());
  const auto seed = *rc::gen::arbitrary<std::uint64_t>();
  const auto figures = [&] {
    Recording recording(0, history.length_s, site.tenants.size(), false);
    Meters meters(site, recording);
    meters.pod_cpu_s.resize(site.tenants.size());
    ExactTraffic traffic(site, history, all_of_history(history), seed, meters);
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      traffic.open(tenant, tenant, 0, 0);
    }
    std::vector<double> found;
    for (int step = 1; 2.537 * step < history.length_s; ++step) {
      traffic.advance(2.537 * step);
      for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
        const RequestCounts counts = meters.request_meters[tenant].take_recent();
        found.insert(found.end(), {counts.within, counts.late, counts.lost, counts.latency_sum_s,
                                   meters.pod_cpu_s[tenant]});
      }
    }
    return found;
  };
  const std::vector<double> free = figures();
  // With one pod it routes alike, but takes each request as an event.
  for (Tenant& tenant : site.tenants) {
    tenant.service.balancer = Balancer::least_requests;
  }
  RC_ASSERT(std::ranges::equal(
      free, figures(), [](double one, double other) { return std::abs(one - other) < 1e-6; }));
}

}  // namespace
}  // namespace edgewise
