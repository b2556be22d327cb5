#pragma once

#include <cmath>
#include <vector>

#include "model/units.h"

namespace edgewise {

// The share of connections, and so of requests, that still go where they went `elapsed_s` ago.
inline double share_not_reopened(Seconds elapsed_s, Seconds lifetime_s) {
  return std::exp(-elapsed_s / lifetime_s);
}

// How a tenant's clients are spread over its ready pods, where each connection is balanced and not
// each request. There are many connections. Each goes to a random pod when it is opened, and is
// opened again when its lifetime ends or its pod stops. So a new pod starts with no share.
class Connections {
 public:
  // The pods that are there at `start` have always been.
  Connections(Seconds lifetime_s, Seconds start)
      : lifetime_s_(lifetime_s), start_(start), changed_(start) {}

  // Pods are numbered in the order in which they were added, without gaps.
  void add_pod(Seconds now);
  void remove_pod(std::size_t pod, Seconds now);

  double share_of(std::size_t pod, Seconds now) const;
  std::size_t pick(double uniform, Seconds now) const;

 private:
  void settle(Seconds now);

  Seconds lifetime_s_;
  Seconds start_;
  Seconds changed_;
  std::vector<double> shares_;  // at that time
};

}  // namespace edgewise
