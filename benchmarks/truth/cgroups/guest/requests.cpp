#include "requests.h"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "world/random.h"

namespace edgewise::guest {

std::vector<std::vector<Request>> draw_requests(const Load& load, std::size_t pods) {
  const std::uint64_t key = RandomStream::key_of(load.seed, load.tenant);
  const double variance = std::log1p(load.cv * load.cv);
  const boost::random::exponential_distribution<> exponential;
  boost::random::normal_distribution<> normal(std::log(load.cpu_s) - variance / 2,
                                              std::sqrt(variance));
  std::vector<std::vector<Request>> requests(pods);
  for (std::size_t minute = 0; minute < load.rates.size(); ++minute) {
    RandomStream gaps(key, load.first_minute + minute, Purpose::arrival);
    RandomStream cpu_times(key, load.first_minute + minute, Purpose::cpu_time);
    RandomStream routing(key, load.first_minute + minute, Purpose::routing);
    const double start_s = static_cast<double>(minute) * minute_s;
    double clock_s = exponential(gaps) / load.rates[minute];
    while (clock_s < minute_s) {
      const std::size_t pod = (static_cast<std::uint32_t>(routing()) * std::uint64_t{pods}) >> 32;
      requests[pod].push_back(
          {.arrival_s = start_s + clock_s, .cpu_s = std::exp(normal(cpu_times))});
      clock_s += exponential(gaps) / load.rates[minute];
    }
  }
  return requests;
}

}  // namespace edgewise::guest
