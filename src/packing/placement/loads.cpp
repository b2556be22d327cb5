#include "packing/placement/loads.h"

#include <algorithm>
#include <cmath>

#include "packing/placement/kernels.h"

namespace edgewise::packing {

Loads Loads::during(std::initializer_list<Stretch> stretches) const {
  std::size_t samples = 0;
  for (const Stretch stretch : stretches) {
    samples += stretch.size();
  }
  Loads part(size(), resources_, samples, interval_s_);
  for (std::size_t row = 0; row < size(); ++row) {
    auto out = part[row].begin();
    for (std::size_t resource = 0; resource < resources_; ++resource) {
      for (const Stretch stretch : stretches) {
        out = std::ranges::copy(of(row, resource).subspan(stretch.first, stretch.size()), out).out;
      }
    }
  }
  return part;
}

Loads Loads::only(std::span<const std::size_t> rows) const {
  Loads part = zeros(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    std::ranges::copy(rows_[rows[at]], part[at].begin());
  }
  return part;
}

std::vector<std::size_t> recorded_samples(std::span<const Resource> resources, Stretch stretch) {
  const auto is_recorded = [](const Usage& usage, std::size_t sample) {
    for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
      if (!std::isnan(usage.of(workload, usage.whole())[sample])) {
        return true;
      }
    }
    return false;
  };
  std::vector<std::size_t> samples;
  for (std::size_t sample = stretch.first; sample < stretch.end; ++sample) {
    if (std::ranges::all_of(resources, [&](const Resource& resource) {
          return is_recorded(resource.usage, sample);
        })) {
      samples.push_back(sample);
    }
  }
  return samples;
}

Loads loads_at(std::span<const Resource> resources, std::span<const std::size_t> samples) {
  const Usage& first = resources.front().usage;
  Loads loads(first.workloads(), resources.size(), samples.size(), first.interval_s);
  const Stretch seen{0, samples.empty() ? 0 : samples.back() + 1};
  std::vector<float> bridged(seen.size());
  for (std::size_t resource = 0; resource < resources.size(); ++resource) {
    const double share_per_unit = 1 / resources[resource].capacity;
    for (std::size_t workload = 0; workload < loads.size(); ++workload) {
      std::ranges::copy(resources[resource].usage.of(workload, seen), bridged.begin());
      bridge_gaps(bridged);
      std::ranges::transform(samples, loads.of(workload, resource).begin(), [&](std::size_t at) {
        return static_cast<float>(bridged[at] * share_per_unit);
      });
    }
  }
  return loads;
}

int fewest_servers(const Loads& loads) {
  std::vector<double> total(loads.width());
  for (std::size_t workload = 0; workload < loads.size(); ++workload) {
    const Row row = loads[workload];
    for (std::size_t at = 0; at < total.size(); ++at) {
      total[at] += row[at];
    }
  }
  return std::max(1, static_cast<int>(std::ceil(std::ranges::max(total) / full_load)));
}

}  // namespace edgewise::packing
