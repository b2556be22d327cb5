// The exact traffic against a naive simulation, which works out every request's speed afresh at
// every event.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/sites.h"
#include "world/traffic/exact_traffic.h"

namespace edgewise {
namespace {

// One server, and one pod for each tenant.
class NaiveServer {
 public:
  explicit NaiveServer(const Site& site)
      : site_(&site), pods_(site.tenants.size()), counts_(site.tenants.size()) {}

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
      Seconds step = time - now_;
      for_each_in_a_slot([&](std::size_t pod, Job& job) {
        step = std::min(step, job.cpu_s > 0 ? job.cpu_s / speeds[pod] : job.io_s);
      });
      for_each_in_a_slot([&](std::size_t pod, Job& job) {
        cpu_s_ += job.cpu_s > 0 ? step * speeds[pod] : 0;
        Seconds& left = job.cpu_s > 0 ? job.cpu_s : job.io_s;
        left -= job.cpu_s > 0 ? step * speeds[pod] : step;
        left = left < 1e-12 ? 0 : left;
      });
      now_ = step == time - now_ ? time : now_ + step;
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

  // Each pod gets min(what it can use, level * its request), at the level that fills the server.
  std::vector<double> request_speeds() {
    std::vector<double> computing(pods_.size());
    for_each_in_a_slot([&](std::size_t pod, Job& job) { computing[pod] += job.cpu_s > 0 ? 1 : 0; });
    const auto cores_at = [&](double level, std::size_t pod) {
      const PodSize& size = site_->tenants[pod].pod;
      return std::min({computing[pod], to_cores(size.cpu_limit.value_or(1'000'000)),
                       level * to_cores(size.cpu_request)});
    };
    double low = 0;
    double high = 1e3;
    for (int halving = 0; halving < 56; ++halving) {
      double cores = 0;
      for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
        cores += cores_at((low + high) / 2, pod);
      }
      (cores > to_cores(site_->servers[0].capacity.cpu) ? high : low) = (low + high) / 2;
    }
    std::vector<double> speeds(pods_.size());
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      speeds[pod] = cores_at(low, pod) / std::max(1.0, computing[pod]);
    }
    return speeds;
  }

  void answer_finished() {
    for (std::size_t pod = 0; pod < pods_.size(); ++pod) {
      std::erase_if(pods_[pod], [&](const Job& job) {
        const bool is_done = job.cpu_s == 0 && job.io_s == 0;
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
};

Site arbitrary_busy_server() {
  Site site = test_site(1, {});
  site.servers[0].capacity.cpu = *rc::gen::element(1000, 1500, 3000, 64000);
  // A server whose pods all take one request at a time, with no I/O, has a path of its own.
  const bool all_simple = *rc::gen::arbitrary<bool>();
  for (const char* name : {"a", "b", "c"}) {
    Tenant tenant = test_tenant(name);
    tenant.service.timeout_s = 1e6;
    tenant.service.concurrency = all_simple ? 1 : *rc::gen::element(1, 1, 2, 5);
    tenant.service.queue = *rc::gen::element(1, 3, 20);
    tenant.service.io_wait_s = all_simple ? 0 : *rc::gen::element(0.0, 0.07);
    tenant.service.balancer = *rc::gen::element(Balancer::random, Balancer::least_requests);
    tenant.pod.cpu_request = *rc::gen::element(50, 100, 300);
    tenant.pod.cpu_limit =
        *rc::gen::element<std::optional<Millicores>>(300, 800, 2500, std::nullopt);
    site.tenants.push_back(tenant);
  }
  return site;
}

RC_GTEST_PROP(Contention, AgreesWithANaiveSimulation, ()) {
  const Site site = arbitrary_busy_server();
  const History history = history_of_rates({3, 12, 0, 6}, 1, site.tenants.size());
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
  naive.run_until(1e3);

  RC_ASSERT(std::abs(meters.server_cpu_s[0] - naive.cpu_s()) < 1e-6);
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const RequestCounts counts = meters.request_meters[tenant].take_recent();
    RC_ASSERT(counts.lost == naive.counts(tenant).lost);
    RC_ASSERT(std::abs(counts.latency_sum_s - naive.counts(tenant).latency_sum_s) < 1e-6);
  }
}

}  // namespace
}  // namespace edgewise
