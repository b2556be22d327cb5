#include "world/faults/fault_scenario.h"

#include <array>

#include <utility>

namespace edgewise {

std::string_view name_of(Fault::Kind kind) {
  constexpr auto names = std::to_array<std::string_view>({"server dies",
                                                          "boot hangs",
                                                          "taint",
                                                          "cordon",
                                                          "hook fails",
                                                          "hook lies",
                                                          "hook times out",
                                                          "partial metrics",
                                                          "no series",
                                                          "false zero",
                                                          "deploy",
                                                          "reset",
                                                          "pause",
                                                          "deletion",
                                                          "HPA stuck",
                                                          "no metrics",
                                                          "API down",
                                                          "writes fail",
                                                          "writes land unseen",
                                                          "kill"});
  static_assert(names.size() == static_cast<std::size_t>(Fault::last) + 1);
  return names[static_cast<std::size_t>(kind)];
}

std::vector<Fault> ActiveFaults::update(const std::vector<Fault>& schedule, Seconds now) {
  std::vector<Fault> begun;
  has_changed_ = now >= next_change_;
  if (!has_changed_) {
    return begun;
  }
  const std::vector<const Fault*> before = std::exchange(active_, {});
  next_change_ = never;
  for (const Fault& fault : schedule) {
    if (now < fault.until) {
      next_change_ = std::min(next_change_, now < fault.from ? fault.from : fault.until);
    }
    if (fault.from <= now && now < fault.until) {
      active_.push_back(&fault);
      if (std::ranges::count(before, &fault) == 0) {
        begun.push_back(fault);
      }
    }
  }
  return begun;
}

}  // namespace edgewise
