#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace edgewise::guest {

constexpr double minute_s = 60;

struct Load {
  std::string tenant;
  std::uint64_t seed = 0;
  std::size_t first_minute = 0;  // of the replay's history; the guest's time starts there
  std::vector<double> rates;     // a second, in each minute
  double cpu_s = 0;
  double cv = 0;
};

struct Request {
  double arrival_s = 0;
  double cpu_s = 0;
};

// The requests of each pod behind a random balancer, in order. They are drawn as the replay's
// `Arrivals` draws them, so both meet the same ones and most sampling noise cancels.
std::vector<std::vector<Request>> draw_requests(const Load& load, std::size_t pods);

}  // namespace edgewise::guest
