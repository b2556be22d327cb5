#include "mdp/limits.h"

#include <fmt/format.h>

#include <cmath>

namespace edgewise::mdp {
namespace {

constexpr double most_sweep_work = 5e10;  // multiply-adds: several seconds a sweep
constexpr double most_states = 2e9;       // allocations and rows are counted in ints

std::string rough_size(double bytes) {
  if (std::isinf(bytes)) {
    return "more than 1e299 GiB";
  }
  return bytes < 0x1p30 ? fmt::format("{:.3g} MiB", bytes / 0x1p20)
                        : fmt::format("{:.3g} GiB", bytes / 0x1p30);
}

}  // namespace

std::optional<std::string> why_too_large(const Method& method, const Problem& problem,
                                         double limit_bytes) {
  const GridSize size = method.size(problem);
  const auto refusal = [&](const std::string& need, const std::string& limit) {
    return fmt::format(
        "too large for {}: with {} servers it needs an estimated {}, past the limit of {}",
        method.name, problem.servers, need, limit);
  };
  if (size.bytes > limit_bytes) {
    return refusal(rough_size(size.bytes) + " of memory", rough_size(limit_bytes));
  }
  if (size.states > most_states) {
    return refusal(fmt::format("{:.2g} states", size.states), fmt::format("{:g}", most_states));
  }
  if (size.sweep_work > most_sweep_work) {
    return refusal(fmt::format("{:.2g} operations a sweep", size.sweep_work),
                   fmt::format("{:g}", most_sweep_work));
  }
  return std::nullopt;
}

std::vector<std::string_view> methods_that_fit(const Problem& problem, double limit_bytes) {
  std::vector<std::string_view> names;
  for (const Method& method : all_methods()) {
    if (!why_too_large(method, problem, limit_bytes)) {
      names.push_back(method.name);
    }
  }
  return names;
}

}  // namespace edgewise::mdp
