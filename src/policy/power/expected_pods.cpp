#include "policy/power/expected_pods.h"

#include <algorithm>
#include <functional>

#include "model/scheduling/site_fit.h"

namespace edgewise {

ExpectedPods::ExpectedPods(const Site& site) : site_(&site) {
  for (const OtherPods& other : site.other_pods) {
    largest_first_.push_back(workloads_.size());
    Workload& workload = workloads_.emplace_back(Workload{.pod = other.pod.reservation()});
    for (const Server& server : site.servers) {
      workload.is_open.push_back(may_run_on(as_tenant(other), server));
    }
  }
  std::ranges::stable_sort(largest_first_, std::greater{}, [&](std::size_t index) {
    return std::pair(workloads_[index].pod.cpu, workloads_[index].pod.memory);
  });
}

void ExpectedPods::observe(const Observation& observation) {
  expect({});
  if (workloads_.empty()) {
    return;
  }
  present_.clear();
  for (const ServerObservation& server : observation.servers) {
    Resources others = server.reserved;
    for (std::size_t tenant = 0; tenant < server.pods.size(); ++tenant) {
      for (int pod = 0; pod < server.pods[tenant]; ++pod) {
        others -= site_->tenants[tenant].pod.reservation();
      }
    }
    present_.push_back(server.stays_powered() ? most_of_each(others, {}) : Resources());
  }
  tenants_with_spare_pods_.clear();
  for (std::size_t tenant = 0; tenant < observation.tenants.size(); ++tenant) {
    if (observation.tenants[tenant].needed) {
      tenants_with_spare_pods_.push_back(tenant);
    }
  }
}

void ExpectedPods::expect(std::vector<int> pods) {
  pods_ = std::move(pods);
  cores_ = 0;
  without_room_.clear();
  for (std::size_t index = 0; index < pods_.size(); ++index) {
    cores_ += pods_[index] * to_cores(site_->other_pods[index].cpu_use);
  }
  if (std::ranges::all_of(pods_, [](int count) { return count == 0; })) {
    pods_.clear();
  }
}

Resources ExpectedPods::held_by_spare_pods(const ServerObservation& server) const {
  Resources held;
  for (const std::size_t tenant : tenants_with_spare_pods_) {
    for (int pod = 0; pod < server.pods[tenant]; ++pod) {
      held += site_->tenants[tenant].pod.reservation();
    }
  }
  return held;
}

void ExpectedPods::reserve(std::span<const std::size_t> used,
                           std::span<ServerObservation> servers) {
  without_room_.clear();
  std::vector<Resources> present;
  std::vector<Resources> room;
  for (const std::size_t server : used) {
    present.push_back(present_[server]);
    room.push_back(site_->servers[server].capacity - servers[server].reserved +
                   held_by_spare_pods(servers[server]));
  }
  for (const std::size_t index : largest_first_) {
    const Workload& workload = workloads_[index];
    int left = pods_[index];
    const auto take_from = [&](std::vector<Resources>& amounts, bool is_new) {
      for (std::size_t at = 0; at < used.size(); ++at) {
        for (; left > 0 && workload.is_open[used[at]] && amounts[at].holds(workload.pod); --left) {
          amounts[at] -= workload.pod;
          if (is_new) {
            servers[used[at]].reserved += workload.pod;
            reserved_.emplace_back(index, used[at]);
          }
        }
      }
    };
    take_from(present, false);
    take_from(room, true);
    if (left > 0) {
      without_room_.push_back(index);
    }
  }
}

void ExpectedPods::release(std::span<ServerObservation> servers) {
  for (const auto& [workload, server] : reserved_) {
    servers[server].reserved -= workloads_[workload].pod;
  }
  reserved_.clear();
}

bool ExpectedPods::would_use(std::size_t server) const {
  return std::ranges::any_of(without_room_,
                             [&](std::size_t index) { return workloads_[index].is_open[server]; });
}

}  // namespace edgewise
