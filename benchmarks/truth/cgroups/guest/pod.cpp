#include "pod.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

namespace edgewise::guest {
namespace {

std::span<double> shared_numbers(std::size_t count) {
  void* const memory = mmap(nullptr, count * sizeof(double), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "mmap");
  }
  return {static_cast<double*>(memory), count};
}

void join_cgroup(const std::filesystem::path& cgroup) {
  std::ofstream processes(cgroup / "cgroup.procs");
  if (!(processes << getpid() << std::flush)) {
    throw std::runtime_error("cannot join " + cgroup.string());
  }
}

}  // namespace

Pod::Pod(std::filesystem::path cgroup, Slots slots, std::vector<Request> requests)
    : cgroup_(std::move(cgroup)),
      slots_(slots),
      requests_(std::move(requests)),
      answer_times_s_(shared_numbers(requests_.size())) {}

void Pod::start(const Clock& clock, const Work& work) {
  process_ = fork();
  if (process_ < 0) {
    throw std::system_error(errno, std::generic_category(), "fork");
  }
  if (process_ == 0) {
    join_cgroup(cgroup_);
    // By default a sleep may last 50 microseconds longer than was asked.
    prctl(PR_SET_TIMERSLACK, 1);
    serve(clock, work);
    std::_Exit(EXIT_SUCCESS);
  }
}

void Pod::serve(const Clock& clock, const Work& work) const {
  std::atomic<std::size_t> taken = 0;
  const auto run_slot = [&] {
    for (std::size_t next = taken++; next < requests_.size(); next = taken++) {
      clock.sleep_until(requests_[next].arrival_s);
      work.use_cpu(requests_[next].cpu_s);
      if (slots_.wait_s > 0) {
        clock.sleep_until(clock.now_s() + slots_.wait_s);
      }
      answer_times_s_[next] = clock.now_s();
    }
  };
  std::vector<std::jthread> threads(slots_.count);
  for (std::jthread& thread : threads) {
    thread = std::jthread(run_slot);
  }
}

void Pod::finish() const {
  int status = 0;
  if (waitpid(process_, &status, 0) != process_ || status != 0) {
    throw std::runtime_error("the process in " + cgroup_.string() + " failed");
  }
}

std::map<std::string, std::int64_t> Pod::cpu_stat() const {
  std::ifstream lines(cgroup_ / "cpu.stat");
  std::map<std::string, std::int64_t> counters;
  std::string name;
  while (lines >> name) {
    lines >> counters[name];
  }
  return counters;
}

}  // namespace edgewise::guest
