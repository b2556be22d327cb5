#include "calibration/service_search.h"

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

constexpr double highest_cv = 4;
constexpr double long_step = 1.4;
constexpr double usual_step = 1.15;
constexpr double short_step = 1.05;

// A gain below this is no reason to go on.
constexpr double least_gain = 0.1;

// The offset lets a cv leave zero, and reach it.
double stepped(double cv, double step) {
  constexpr double offset = 0.2;
  return std::clamp((cv + offset) * step - offset, 0.0, highest_cv);
}

// The ways in which the search changes how the service time varies.

Service step_cv(Service service, double step) {
  service.cv = stepped(service.cv, step);
  return service;
}

Service step_io_cv(Service service, double step) {
  service.io_cv = stepped(service.io_cv, step);
  return service;
}

// Latency shows the variance of CPU time and wait together far better than each one's part. This
// moves it from one to the other.
Service trade_io_cv_for_cv(const Service& service, double step) {
  Service traded = step_cv(service, step);
  if (service.io_wait_s > 0) {
    const double ratio = service.cpu_per_request_s / service.io_wait_s;
    const double moved = (traded.cv * traded.cv - service.cv * service.cv) * ratio * ratio;
    const double left = std::max(0.0, service.io_cv * service.io_cv - moved);
    traded.io_cv = std::min(std::sqrt(left), highest_cv);
  }
  return traded;
}

bool vary_alike(const Service& one, const Service& other) {
  return one.cv == other.cv && one.io_cv == other.io_cv;
}

// A wait that is next to nothing is taken to be constant.
bool has_a_wait(const Service& service) {
  return service.io_wait_s > 0.1 * service.cpu_per_request_s;
}

// Requests a second that a pod answers when it always has more waiting.
double most_rate_of(const Service& service, std::optional<Millicores> cpu_limit) {
  Tenant tenant;
  tenant.service = service;
  tenant.pod.cpu_limit = cpu_limit;
  return std::min(to_cores(tenant.most_cpu_for_requests()) / service.cpu_per_request_s,
                  service.concurrency / (service.cpu_per_request_s + service.io_wait_s));
}

template <typename Trials>
auto best_of(const Trials& trials) {
  return std::ranges::min_element(trials, {}, [](const auto& one) { return one.second.misfit; });
}

template <typename Trials>
auto first_within(const Trials& trials, double tolerated) {
  return std::ranges::find_if(trials,
                              [&](const auto& one) { return one.second.misfit <= tolerated; });
}

}  // namespace

ServiceSearch::ServiceSearch(const std::vector<LoadLevel>& levels, SearchSpace space,
                             std::size_t requests_a_level)
    : space_(std::move(space)),
      bench_(levels, space_.edges_s, space_.setting, requests_a_level),
      misfit_(levels, requests_a_level),
      lightest_mean_s_(levels.front().latencies.mean_s) {
  for (const LoadLevel& level : levels) {
    const Seconds mean_s = level.latencies.mean_s;
    longest_mean_s_ = std::max(longest_mean_s_, mean_s);
    most_in_flight_ = std::max(most_in_flight_, level.rates_a_pod.back() * mean_s);
  }
}

// The service time is the CPU time and the wait together.
Service ServiceSearch::with_service_time(Service service, Seconds time_s) const {
  const Seconds cpu_s = space_.base.cpu_per_request_s;
  service.cpu_per_request_s = std::min(cpu_s, time_s);
  service.io_wait_s = time_s - service.cpu_per_request_s;
  const double idle_cores =
      (cpu_s - service.cpu_per_request_s) * space_.rate_a_pod_if_cpu_is_a_bound.value_or(0);
  service.io_cv = has_a_wait(service) ? service.io_cv : 0;
  service.idle_cpu = space_.base.idle_cpu + std::llround(1e3 * idle_cores);
  return service;
}

// The secant method on the logarithm of the service time, kept between the values that were too
// short and too long.
ServiceSearch::Trial ServiceSearch::with_best_wait(const Service& start) {
  constexpr int most_runs = 6;
  constexpr double close_enough = 0.007;
  const Seconds least_s =
      space_.rate_a_pod_if_cpu_is_a_bound ? least_cpu_per_request_s : space_.base.cpu_per_request_s;
  const Seconds most_s = std::max(least_s, longest_mean_s_);
  Seconds time_s = std::clamp(start.cpu_per_request_s + start.io_wait_s, least_s, most_s);
  Seconds too_short_s = 0;
  Seconds too_long_s = never;
  std::optional<std::pair<Seconds, double>> last;
  Trial best;
  double least_bias = never;
  for (int run = 0; run < most_runs; ++run) {
    const Service service = with_service_time(start, time_s);
    const std::vector<Latencies> predicted = bench_.run(service);
    const double bias = misfit_.bias_of(predicted);
    if (run == 0 || std::abs(bias) < least_bias) {
      least_bias = std::abs(bias);
      best = {service, misfit_.of(predicted)};
    }
    (bias < 0 ? too_short_s : too_long_s) = time_s;
    constexpr double least_slope = 0.2;
    const double slope =
        last ? std::max(least_slope, (bias - last->second) / std::log(time_s / last->first)) : 1;
    last = {time_s, bias};
    Seconds next_s = time_s * std::exp(-bias / slope);
    if (next_s <= too_short_s || next_s >= too_long_s) {
      next_s = std::sqrt(std::max(too_short_s, least_s) * std::min(too_long_s, most_s));
    }
    next_s = std::clamp(next_s, least_s, most_s);
    if (std::abs(bias) < close_enough || next_s == time_s) {
      break;
    }
    time_s = next_s;
  }
  return best;
}

// Goes on in whichever direction gains.
void ServiceSearch::descend(Trial& best, const Move& move, double step) {
  constexpr int most_steps = 8;
  for (const double signed_step : {step, 1 / step}) {
    int steps = 0;
    for (; steps < most_steps; ++steps) {
      const Service next = move(best.service, signed_step);
      const Trial trial = vary_alike(next, best.service) ? best : with_best_wait(next);
      if (trial.misfit > best.misfit - least_gain) {
        break;
      }
      best = trial;
    }
    if (steps > 0) {
      return;
    }
  }
}

ServiceSearch::Trial ServiceSearch::with_best_cvs(Trial best, std::initializer_list<double> steps) {
  for (const double step : steps) {
    if (has_a_wait(best.service)) {
      descend(best, step_io_cv, step);
    }
    descend(best, step_cv, step);
    if (has_a_wait(best.service)) {
      descend(best, trade_io_cv_for_cv, step);
    }
  }
  return best;
}

// While hardly a request waits for a slot, the cvs that were best stay so.
ServiceSearch::Trial ServiceSearch::with_concurrency(const Trial& near, int concurrency) {
  Service start = near.service;
  start.concurrency = concurrency;
  start.queue = concurrency + space_.backlog;
  const Trial trial = with_best_wait(start);
  return std::abs(trial.misfit - near.misfit) < 1 ? trial : with_best_cvs(trial, {usual_step});
}

// So many slots that hardly a request waits for one. A histogram's edges make the misfit uneven,
// so the search for the cvs starts from the best of several.
ServiceSearch::Trial ServiceSearch::with_ample_concurrency(Balancer balancer) {
  constexpr double most_concurrency = 100'000;
  const double ample = std::ceil(most_in_flight_ + 5 * std::sqrt(most_in_flight_) + 3);
  Service start = with_service_time(space_.base, lightest_mean_s_);
  start.balancer = balancer;
  start.concurrency = static_cast<int>(std::min(ample, most_concurrency));
  start.queue = start.concurrency + space_.backlog;
  Trial best;
  for (const auto& [cv, io_cv] : {std::pair{0.3, 0.3}, {0.7, 0.1}, {0.7, 0.7}, {2.0, 0.3}}) {
    start.cv = cv;
    start.io_cv = io_cv;
    const Trial trial = with_best_wait(start);
    best = trial.misfit < best.misfit ? trial : best;
    start = trial.service;
  }
  return with_best_cvs(best, {long_step, usual_step});
}

// Halves the gaps between a concurrency and its neighbours. False if they are small already.
bool ServiceSearch::try_beside(int concurrency, ByConcurrency& trials) {
  const auto own = trials.find(concurrency);
  const int below = own == trials.begin() ? concurrency : std::prev(own)->first;
  const int above = std::next(own) == trials.end() ? concurrency : std::next(own)->first;
  bool has_tried = false;
  for (const int neighbour : {below, above}) {
    if (std::abs(neighbour - concurrency) > std::max(1, concurrency / 16)) {
      const int middle = (neighbour + concurrency) / 2;
      trials[middle] = with_concurrency(own->second, middle);
      has_tried = true;
    }
  }
  return has_tried;
}

// From ample downward, until the data have contradicted two in a row.
ServiceSearch::ByConcurrency ServiceSearch::try_concurrencies(Balancer balancer) {
  Trial last = with_ample_concurrency(balancer);
  ByConcurrency trials{{last.service.concurrency, last}};
  const auto tolerated = [&] { return misfit_.tolerated_beside(best_of(trials)->second.misfit); };
  for (int contradicted = 0; contradicted < 2 && last.service.concurrency > 1;) {
    last = with_concurrency(last, last.service.concurrency * 3 / 4);
    trials[last.service.concurrency] = last;
    contradicted = last.misfit > tolerated() ? contradicted + 1 : 0;
  }
  while (try_beside(first_within(trials, tolerated())->first, trials)) {
  }
  return trials;
}

CautiousChoice ServiceSearch::least_concurrency(const std::vector<Balancer>& balancers) {
  std::vector<ByConcurrency> by_balancer;
  double least_misfit = never;
  for (const Balancer balancer : balancers) {
    by_balancer.push_back(try_concurrencies(balancer));
    least_misfit = std::min(least_misfit, best_of(by_balancer.back())->second.misfit);
  }
  const double tolerated = misfit_.tolerated_beside(least_misfit);
  constexpr double clearly_less = 0.9;
  CautiousChoice choice;
  double least_rate = never;
  for (const ByConcurrency& trials : by_balancer) {
    if (const auto least = first_within(trials, tolerated); least != trials.end()) {
      const double rate = most_rate_of(least->second.service, space_.setting.cpu_limit);
      if (rate < clearly_less * least_rate) {
        least_rate = rate;
        choice.service = least->second.service;
      }
    }
    choice.concurrency_is_a_bound =
        choice.concurrency_is_a_bound || trials.rbegin()->second.misfit <= tolerated;
  }
  return choice;
}

void ServiceSearch::raise(Trial& largest, const Move& move, double tolerated) {
  for (const double step : {long_step, usual_step, short_step}) {
    for (Service next = move(largest.service, step); !vary_alike(next, largest.service);
         next = move(largest.service, step)) {
      const Trial trial = with_best_wait(next);
      if (trial.misfit > tolerated || vary_alike(trial.service, largest.service)) {
        break;
      }
      largest = trial;
    }
  }
}

// CPU time that varies is the worse of the two, as it also holds up other requests.
CautiousChoice ServiceSearch::with_largest_cvs(CautiousChoice choice) {
  Trial largest = with_best_cvs(with_best_wait(choice.service), {usual_step, short_step});
  const double tolerated = misfit_.tolerated_beside(largest.misfit);
  raise(largest, trade_io_cv_for_cv, tolerated);
  raise(largest, step_io_cv, tolerated);
  const auto allows_much_less = [&](const Move& move) {
    const Service bolder = move(largest.service, 1 / long_step);
    return !vary_alike(bolder, largest.service) && with_best_wait(bolder).misfit <= tolerated;
  };
  choice.service = largest.service;
  choice.cv_is_a_bound = largest.service.cv == highest_cv || allows_much_less(trade_io_cv_for_cv);
  choice.io_cv_is_a_bound = allows_much_less(step_io_cv);
  return choice;
}

}  // namespace edgewise
