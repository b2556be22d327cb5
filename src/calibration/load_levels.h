#pragma once

#include <cstddef>
#include <vector>

#include "model/units.h"

namespace edgewise {

// How long some requests took.
struct Latencies {
  Seconds mean_s = 0;
  std::vector<double> slower;  // the share above each edge of a histogram
};

// A few minutes of a service in production.
struct LatencyStep {
  double rate = 0;  // requests a second
  double pods = 0;
  bool is_steady = true;  // no pod came or went, so all that are counted took requests
  Latencies latencies;
};

struct LatencyHistory {
  Seconds step_s = 0;
  std::vector<Seconds> edges_s;  // rising; none if only the mean is known
  std::vector<LatencyStep> steps;
};

// The steps in which a pod had about the same load.
struct LoadLevel {
  double requests = 0;
  std::vector<double> rates_a_pod;  // rising, and each met by as many requests
  double pods = 0;
  Latencies latencies;
};

// From the lightest load to the heaviest. The heavy levels have fewer requests, as latency changes
// fastest there. Empty if there was no request.
std::vector<LoadLevel> load_levels(const LatencyHistory& history);

double requests_in(const std::vector<LoadLevel>& levels);

// Of all the levels' requests together, given each level's.
Latencies over_all_levels(const std::vector<LoadLevel>& levels, const std::vector<Latencies>& each);
Latencies observed_over(const std::vector<LoadLevel>& levels);

}  // namespace edgewise
