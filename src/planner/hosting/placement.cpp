#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "model/errors.h"
#include "model/spelling.h"
#include "packing/overcommit/overcommit.h"
#include "packing/placement/methods.h"
#include "planner/hosting/hosting.h"
#include "planner/hosting/usage.h"
#include "planner/search/search_options.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

using packing::PlacementMethod;
using WorkloadSet = std::vector<std::size_t>;

// A quantile of the past alone is passed more often than it says; the margin makes up for that.
constexpr double hosted_sla = 0.99;
constexpr double hosted_margin = 1.1;

// What a fit may see of the workloads.
struct WorkloadsPast {
  explicit WorkloadsPast(const Scenario& scenario) {
    const packing::Usage whole = workload_cores(scenario);
    const packing::Stretch fitted = fitted_samples(scenario, whole);
    cores = {.names = whole.names, .interval_s = whole.interval_s, .samples = fitted.size()};
    for (std::size_t at = 0; at < whole.workloads(); ++at) {
      std::ranges::copy(whole.of(at, fitted), std::back_inserter(cores.values));
      packing::bridge_gaps(cores.of(at));
      peak_cores.push_back(packing::known_peak(cores.of(at)));
      const Series& memory = scenario.workloads[at].memory_bytes;
      const auto bytes = memory.values.empty() ? 0 : fitted_peak(scenario, memory);
      if (std::isnan(peak_cores.back()) || !bytes) {
        throw InputError(fmt::format(
            "workloads: '{}' has no {} value before the held-out window to be placed by, and a gap "
            "is not zero; fill it in, or move `holdout`",
            excerpt(whole.names[at]), bytes ? "CPU" : "memory"));
      }
      peak_memory.push_back(*bytes);
    }
  }

  bool fits(std::size_t workload, const Resources& capacity) const {
    return peak_cores[workload] <= to_cores(capacity.cpu) * packing::full_load &&
           peak_memory[workload] <= static_cast<double>(capacity.memory);
  }

  double memory_of(const WorkloadSet& workloads) const {
    return std::accumulate(workloads.begin(), workloads.end(), 0.0,
                           [&](double sum, std::size_t at) { return sum + peak_memory[at]; });
  }

  // FeatureTracker cannot be throttled, so each workload counts with its peak at all times.
  packing::Loads loads_on(const Resources& capacity, const WorkloadSet& workloads) const {
    const bool has_memory = memory_of(workloads) > 0;
    packing::Loads loads(workloads.size(), has_memory ? 2 : 1, cores.samples, cores.interval_s);
    for (std::size_t row = 0; row < workloads.size(); ++row) {
      std::ranges::transform(
          cores.of(workloads[row], cores.whole()), loads.of(row, 0).begin(),
          [&](float used) { return static_cast<float>(used / to_cores(capacity.cpu)); });
      if (has_memory) {
        std::ranges::fill(
            loads.of(row, 1),
            static_cast<float>(peak_memory[workloads[row]] / static_cast<double>(capacity.memory)));
      }
    }
    return loads;
  }

  packing::Usage cores;  // without gaps
  std::vector<double> peak_cores;
  std::vector<double> peak_memory;
};

// Runs of servers of one size, in the order in which to fill them: those that are on anyway, and
// then the least idle power for each core.
std::vector<std::vector<std::size_t>> hosting_order(const Site& site) {
  std::vector<std::size_t> servers;
  for (std::size_t at = 0; at < site.servers.size(); ++at) {
    if (site.servers[at].dedicated.empty() && site.servers[at].capacity.cpu > 0) {
      servers.push_back(at);
    }
  }
  std::ranges::stable_sort(servers, {}, [&](std::size_t at) {
    const Server& server = site.servers[at];
    return std::tuple(server.may_go_off(), server.power.idle / to_cores(server.capacity.cpu));
  });
  std::vector<std::vector<std::size_t>> runs;
  for (const std::size_t at : servers) {
    if (runs.empty() || site.servers[runs.back().front()].capacity != site.servers[at].capacity) {
      runs.emplace_back();
    }
    runs.back().push_back(at);
  }
  return runs;
}

class HostFinder {
 public:
  HostFinder(const Site& site, const WorkloadsPast& past, packing::PlacementOptions options)
      : site_(&site), past_(&past), options_(std::move(options)), waiting_(past.cores.workloads()) {
    std::iota(waiting_.begin(), waiting_.end(), 0);
  }

  // Nothing if the servers run out.
  std::optional<std::vector<Host>> find() {
    const auto runs = hosting_order(*site_);
    for (const std::vector<std::size_t>& servers : runs) {
      fill(servers, &servers == &runs.back());
    }
    std::ranges::sort(hosts_, {}, &Host::server);
    return waiting_.empty() ? std::optional(hosts_) : std::nullopt;
  }

 private:
  // What does not fit these servers waits for the next.
  void fill(const std::vector<std::size_t>& servers, bool are_last) {
    const Resources& capacity = site_->servers[servers.front()].capacity;
    WorkloadSet fitting;
    WorkloadSet left;
    for (const std::size_t workload : waiting_) {
      (past_->fits(workload, capacity) ? fitting : left).push_back(workload);
    }
    if (fitting.empty()) {
      return;
    }
    const std::vector<WorkloadSet> bins =
        pack(fitting, capacity, are_last ? servers.size() : SIZE_MAX);
    for (std::size_t at = 0; at < bins.size(); ++at) {
      if (at < servers.size()) {
        hosts_.push_back({.server = servers[at], .workloads = bins[at]});
      } else {
        left.insert(left.end(), bins[at].begin(), bins[at].end());
      }
    }
    waiting_ = left;
  }

  // Soft-peak gives up its margin rather than pass `most`. Its target tolerates some overload,
  // which memory does not, so best fit stands in where that is short.
  std::vector<WorkloadSet> pack(const WorkloadSet& workloads, const Resources& capacity,
                                std::size_t most) const {
    const packing::Loads loads = past_->loads_on(capacity, workloads);
    packing::Placement placement = place(loads, options_).placement;
    if (options_.method == PlacementMethod::soft_peak &&
        std::cmp_greater(packing::count_servers(placement), most)) {
      const packing::Placement tighter =
          place(loads, {.seed = options_.seed, .servers = static_cast<int>(most)}).placement;
      placement = overload(loads, tighter) <= options_.overload ? tighter : placement;
    }
    const auto is_short_of_memory = [&](const WorkloadSet& bin) {
      return past_->memory_of(bin) > static_cast<double>(capacity.memory) * packing::full_load;
    };
    const std::vector<WorkloadSet> bins = bins_of(workloads, placement);
    return std::ranges::none_of(bins, is_short_of_memory)
               ? bins
               : bins_of(workloads, place(loads, {.method = PlacementMethod::best_fit}).placement);
  }

  static std::vector<WorkloadSet> bins_of(const WorkloadSet& workloads,
                                          const packing::Placement& placement) {
    std::vector<WorkloadSet> bins(packing::count_servers(placement));
    for (std::size_t row = 0; row < workloads.size(); ++row) {
      bins[placement[row]].push_back(workloads[row]);
    }
    return bins;
  }

  const Site* site_;
  const WorkloadsPast* past_;
  packing::PlacementOptions options_;
  WorkloadSet waiting_;
  std::vector<Host> hosts_;
};

void refuse_oversized_workloads(const Site& site, const WorkloadsPast& past) {
  std::vector<std::string> causes;
  for (std::size_t at = 0; at < past.cores.workloads(); ++at) {
    if (std::ranges::none_of(site.servers, [&](const Server& server) {
          return server.dedicated.empty() && past.fits(at, server.capacity);
        })) {
      causes.push_back(fmt::format("'{}' peaks at {:.4g} cores and {:.4g} GiB",
                                   excerpt(past.cores.names[at]), past.peak_cores[at],
                                   past.peak_memory[at] / 0x1p30));
    }
  }
  if (!causes.empty()) {
    causes.resize(std::min<std::size_t>(causes.size(), 10));
    throw UnplaceableWorkloads(
        fmt::format("larger than any server that may hold it: {}; check `cpu_unit` and "
                    "`memory_unit`, or use larger servers",
                    fmt::join(causes, ", ")));
  }
}

// That of the last method in the registry that the flags allow.
std::string hosted_overcommit_method(const std::set<std::string>& allowed) {
  std::string_view model;
  for (const OvercommitMethod& method : overcommit_methods()) {
    model = allows(allowed, method.name) ? method.for_workloads : model;
  }
  return std::string(model);
}

// With no overcommit each workload has its peak. Otherwise they share one reservation for their
// sum.
double cores_to_reserve(const WorkloadsPast& past, const WorkloadSet& workloads,
                        const std::string& method) {
  std::vector<float> sum(past.cores.samples);
  double peaks = 0;
  for (const std::size_t workload : workloads) {
    std::ranges::transform(sum, past.cores.of(workload, past.cores.whole()), sum.begin(),
                           std::plus());
    peaks += past.peak_cores[workload];
  }
  if (method == "none") {
    return peaks;
  }
  const auto model =
      method == "normal" ? packing::PeakModel::normal : packing::PeakModel::empirical;
  return std::min(
      peaks, hosted_margin * packing::reservation(packing::period_peaks(sum), hosted_sla, model));
}

}  // namespace

Hosting plan_hosting(const Scenario& scenario, const HostingOptions& options) {
  const Site& site = scenario.site;
  const WorkloadsPast past(scenario);
  refuse_oversized_workloads(site, past);

  // Of several methods the one with the fewest hosts wins, and of equals the safest.
  Hosting hosting{.overcommit_method = hosted_overcommit_method(options.overcommit)};
  for (const std::string name : {"peak", "soft-peak", "tdacp", "p95", "best-fit"}) {
    if (options.placement.empty() ? name != "soft-peak" : !options.placement.contains(name)) {
      continue;
    }
    const auto hosts =
        HostFinder(site, past,
                   {.method = packing::placement_method_named(name), .seed = options.seed})
            .find();
    if (hosts && (hosting.hosts.empty() || hosts->size() < hosting.hosts.size())) {
      hosting.placement_method = name;
      hosting.hosts = *hosts;
    }
  }
  if (hosting.hosts.empty()) {
    throw UnplaceableWorkloads(
        "they need more servers than the site has; add some, or see what `edgewise pack` needs by "
        "each method");
  }
  for (Host& host : hosting.hosts) {
    const double cores = cores_to_reserve(past, host.workloads, hosting.overcommit_method);
    host.reserved = {.cpu = static_cast<Millicores>(std::ceil(1000 * cores * (1 - 1e-6))),
                     .memory = static_cast<Bytes>(std::ceil(past.memory_of(host.workloads)))};
  }
  return hosting;
}

}  // namespace edgewise
