// Runs in the guest. Reads a job as JSON, serves its tenants' requests in their cgroups, and prints
// what each tenant saw as one line of JSON. `jobs.py` writes the jobs.

#include <cstdlib>
#include <exception>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "clock.h"
#include "latency.h"
#include "pod.h"
#include "requests.h"
#include "work.h"

namespace edgewise::guest {
namespace {

using nlohmann::json;

struct Tenant {
  std::vector<Pod> pods;
  json scrapes;  // each pod's cpu.stat, at the start and after each minute
};

std::vector<Pod> pods_of(const json& job, const json& tenant) {
  const Load load{.tenant = tenant.at("name"),
                  .seed = job.at("seed"),
                  .first_minute = job.at("first_minute"),
                  .rates = tenant.at("rates"),
                  .cpu_s = tenant.at("cpu_s"),
                  .cv = tenant.at("cv")};
  const Slots slots{.count = tenant.at("concurrency"), .wait_s = tenant.at("wait_s")};
  const std::vector<std::string> cgroups = tenant.at("cgroups");
  std::vector<Pod> pods;
  for (std::vector<Request>& requests : draw_requests(load, cgroups.size())) {
    pods.emplace_back(cgroups[pods.size()], slots, std::move(requests));
  }
  return pods;
}

void scrape(Tenant& tenant) {
  json counters;
  for (const Pod& pod : tenant.pods) {
    const auto stat = pod.cpu_stat();
    counters.push_back({stat.at("usage_usec"), stat.at("nr_periods"), stat.at("nr_throttled")});
  }
  tenant.scrapes.push_back(counters);
}

void serve_for(std::size_t minutes, std::vector<Tenant>& tenants) {
  const Work work;
  const Clock clock;
  for (Tenant& tenant : tenants) {
    for (Pod& pod : tenant.pods) {
      pod.start(clock, work);
    }
  }
  for (std::size_t minute = 0; minute <= minutes; ++minute) {
    clock.sleep_until(static_cast<double>(minute) * minute_s);
    for (Tenant& tenant : tenants) {
      scrape(tenant);
    }
  }
  for (const Tenant& tenant : tenants) {
    for (const Pod& pod : tenant.pods) {
      pod.finish();
    }
  }
}

json run(const json& job) {
  std::vector<Tenant> tenants;
  for (const json& tenant : job.at("tenants")) {
    tenants.push_back({.pods = pods_of(job, tenant), .scrapes = json::array()});
  }
  const std::size_t minutes = job.at("minutes");
  serve_for(minutes, tenants);

  const std::vector<double> bounds_s = job.at("buckets_s");
  json results;
  for (const Tenant& tenant : tenants) {
    json result = {{"latency", latency_summary(tenant.pods, job.at("warm_up_s"))},
                   {"scrapes", tenant.scrapes}};
    if (!bounds_s.empty()) {
      result["histograms"] = latency_histograms(tenant.pods, minutes, bounds_s);
    }
    results.push_back(result);
  }
  return results;
}

}  // namespace
}  // namespace edgewise::guest

int main() {
  try {
    std::cout << edgewise::guest::run(nlohmann::json::parse(std::cin)) << '\n';
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
