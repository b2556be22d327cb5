#include "planner/search/paying_requests.h"

#include <algorithm>
#include <span>

namespace edgewise {
namespace {

constexpr double least_saving = 0.01;

// Each batch costs a replay or two of the whole site.
constexpr std::size_t most_batches = 8;

class Raiser {
 public:
  Raiser(const Site& site, std::vector<Millicores> requests, const RequestsTrial& trial_with)
      : site_(&site),
        trial_with_(&trial_with),
        requests_(std::move(requests)),
        trial_(trial_with(requests_)) {}

  const std::vector<Millicores>& requests() const { return requests_; }

  // The tenants whose requests are below today's, starting with the one that frees the least CPU.
  std::vector<std::size_t> lowered_tenants() const {
    const auto lowered_by = [&](std::size_t tenant) {
      return static_cast<double>(today(tenant) - requests_[tenant]) *
             trial_.tenants[tenant].pod_hours;
    };
    std::vector<std::size_t> tenants;
    for (std::size_t tenant = 0; tenant < requests_.size(); ++tenant) {
      if (requests_[tenant] < today(tenant)) {
        tenants.push_back(tenant);
      }
    }
    std::ranges::stable_sort(tenants, {}, lowered_by);
    return tenants;
  }

  // Raises their requests to today's, divided by the first of `divisors` at which that costs
  // neither energy nor safety.
  void raise(std::span<const std::size_t> tenants, std::initializer_list<Millicores> divisors) {
    for (const Millicores divisor : divisors) {
      std::vector<Millicores> raised = requests_;
      for (const std::size_t tenant : tenants) {
        raised[tenant] = std::max(raised[tenant], today(tenant) / divisor);
      }
      if (take_if_free(std::move(raised))) {
        return;
      }
    }
  }

  void double_together(std::span<const std::size_t> tenants) {
    std::vector<Millicores> raised = requests_;
    for (const std::size_t tenant : tenants) {
      raised[tenant] = std::min(2 * raised[tenant], today(tenant));
    }
    take_if_free(std::move(raised));
  }

 private:
  Millicores today(std::size_t tenant) const { return site_->tenants[tenant].pod.cpu_request; }

  bool take_if_free(std::vector<Millicores> raised) {
    if (raised == requests_) {
      return true;
    }
    SiteTrial trial = (*trial_with_)(raised);
    if (risk_of(trial, *site_) > risk_of(trial_, *site_) ||
        trial_.energy_kwh <= (1 - least_saving) * trial.energy_kwh) {
      return false;
    }
    requests_ = std::move(raised);
    trial_ = std::move(trial);
    return true;
  }

  const Site* site_;
  const RequestsTrial* trial_with_;
  std::vector<Millicores> requests_;
  SiteTrial trial_;
};

}  // namespace

std::vector<Millicores> requests_that_pay(const Site& site, const Policy& lowered,
                                          const RequestsTrial& trial_with) {
  Raiser raiser(site, lowered.cpu_requests, trial_with);
  const auto still_lowered = [&](bool with_spare_pods) {
    std::vector<std::size_t> tenants = raiser.lowered_tenants();
    std::erase_if(tenants, [&](std::size_t tenant) {
      return has_spare_pods(site, lowered, tenant) != with_spare_pods;
    });
    return tenants;
  };
  raiser.raise(raiser.lowered_tenants(), {1});
  raiser.double_together(still_lowered(true));
  raiser.raise(still_lowered(false), {1, 2, 4});
  const std::vector<std::size_t> tenants = still_lowered(false);
  const std::size_t batch = (tenants.size() + most_batches - 1) / most_batches;
  for (std::size_t first = 0; first < tenants.size(); first += batch) {
    raiser.raise(std::span(tenants).subspan(first, std::min(batch, tenants.size() - first)),
                 {1, 2});
  }
  // Small steps add up, and what is left may no longer pay as a whole.
  raiser.raise(raiser.lowered_tenants(), {1});
  return raiser.requests();
}

}  // namespace edgewise
