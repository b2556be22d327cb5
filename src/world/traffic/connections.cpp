#include "world/traffic/connections.h"

#include <algorithm>

namespace edgewise {

double Connections::share_of(std::size_t pod, Seconds now) const {
  const double even = 1 / static_cast<double>(shares_.size());
  return std::lerp(even, shares_[pod],
                   share_not_reopened(std::max(0.0, now - changed_), lifetime_s_));
}

void Connections::settle(Seconds now) {
  for (std::size_t pod = 0; pod < shares_.size(); ++pod) {
    shares_[pod] = share_of(pod, now);
  }
  changed_ = now;
}

void Connections::add_pod(Seconds now) {
  settle(now);
  shares_.push_back(0);
  if (now <= start_ || shares_.size() == 1) {
    std::ranges::fill(shares_, 1 / static_cast<double>(shares_.size()));
  }
}

void Connections::remove_pod(std::size_t pod, Seconds now) {
  settle(now);
  const double freed = shares_[pod];
  shares_.erase(shares_.begin() + static_cast<std::ptrdiff_t>(pod));
  for (double& share : shares_) {
    share += freed / static_cast<double>(shares_.size());
  }
}

std::size_t Connections::pick(double uniform, Seconds now) const {
  const double kept = share_not_reopened(now - changed_, lifetime_s_);
  const double reopened_each = (1 - kept) / static_cast<double>(shares_.size());
  std::size_t pod = 0;
  for (; pod + 1 < shares_.size(); ++pod) {
    uniform -= kept * shares_[pod] + reopened_each;
    if (uniform < 0) {
      break;
    }
  }
  return pod;
}

}  // namespace edgewise
