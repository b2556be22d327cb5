#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "clock.h"
#include "requests.h"
#include "work.h"

namespace edgewise::guest {

struct Slots {
  int count = 1;
  double wait_s = 0;  // after a request's CPU work
};

// A process in a container's cgroup, with a thread for each slot.
//
// Its requests are drawn beforehand, outside the cgroup. A free thread takes the next one and
// sleeps until it arrives, so a timer's interrupt wakes it as a packet's would. No load generator
// competes for the core, and a pod that falls behind delays no arrival.
class Pod {
 public:
  Pod(std::filesystem::path cgroup, Slots slots, std::vector<Request> requests);

  void start(const Clock& clock, const Work& work);
  // Waits until every request is answered.
  void finish() const;

  std::map<std::string, std::int64_t> cpu_stat() const;
  std::span<const Request> requests() const { return requests_; }
  std::span<const double> answer_times_s() const { return answer_times_s_; }

 private:
  void serve(const Clock& clock, const Work& work) const;

  std::filesystem::path cgroup_;
  Slots slots_;
  std::vector<Request> requests_;
  std::span<double> answer_times_s_;  // shared with the process, until the program ends
  pid_t process_ = 0;
};

}  // namespace edgewise::guest
