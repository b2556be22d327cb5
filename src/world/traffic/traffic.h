#pragma once

#include <memory>
#include <vector>

#include "world/traffic/request_meter.h"

namespace edgewise {

// A pod's place in the world's tables. It is used again once the pod is gone.
using PodSlot = std::size_t;

// What the traffic reports. Whoever reads a counter resets it.
struct Meters {
  struct Emptied {
    PodSlot pod;
    Seconds time;
  };

  Meters(const Site& site, Recording& recording) : server_cpu_s(site.servers.size()) {
    for (const Tenant& tenant : site.tenants) {
      request_meters.emplace_back(tenant, request_meters.size(), recording);
    }
  }

  std::vector<RequestMeter> request_meters;
  std::vector<Seconds> server_cpu_s;
  std::vector<Seconds> pod_cpu_s;  // by slot
  std::vector<Emptied> emptied;    // closed pods that have answered all that they held
};

// The requests of a site: their arrival, routing and service. It is the one part in which the
// exact world and the fast one differ.
class Traffic {
 public:
  virtual ~Traffic() = default;

  // It reports to the same meters.
  virtual std::unique_ptr<Traffic> clone() const = 0;

  virtual void advance(Seconds until) = 0;
  // A pod takes requests between these two. Neither need advance the others.
  virtual void open(PodSlot pod, std::size_t tenant, std::size_t server, Seconds now) = 0;
  virtual void close(PodSlot pod, Seconds now) = 0;
  // The CPU that the server has for requests, from the time last advanced to.
  virtual void set_cpu(std::size_t server, Millicores cpu) = 0;
  // Loses all that the server's pods hold, at the time last advanced to.
  virtual void lose_requests_on(std::size_t server) = 0;
  // Takes no more requests, and answers what is still held.
  virtual void finish() = 0;
};

}  // namespace edgewise
