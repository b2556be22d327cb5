#include "model/resources.h"

namespace edgewise {
namespace {

// Sets each amount of `left` to `combine` of it and the same resource's in `right`.
template <typename Combine>
Resources& combine_each(Resources& left, const Resources& right, Combine combine) {
  left.cpu = combine(left.cpu, right.cpu);
  left.memory = combine(left.memory, right.memory);
  left.pods = combine(left.pods, right.pods);
  if (left.extended.empty() && right.extended.empty()) {
    return left;
  }
  auto either = left.extended;
  either.insert(right.extended.begin(), right.extended.end());
  for (const auto& [name, amount] : either) {
    left.set(name, combine(left.amount_of(name), right.amount_of(name)));
  }
  return left;
}

std::int64_t bounded(std::int64_t amount) {
  return std::clamp(amount, -largest_amount, largest_amount);
}

}  // namespace

std::int64_t Resources::amount_of(const std::string& name) const {
  if (name == "cpu") {
    return cpu;
  }
  if (name == "memory") {
    return memory;
  }
  if (name == "pods") {
    return pods;
  }
  const auto found = extended.find(name);
  return found == extended.end() ? 0 : found->second;
}

void Resources::set(const std::string& name, std::int64_t amount) {
  if (name == "cpu") {
    cpu = amount;
  } else if (name == "memory") {
    memory = amount;
  } else if (name == "pods") {
    pods = amount;
  } else if (amount == 0) {
    extended.erase(name);
  } else {
    extended[name] = amount;
  }
}

Resources& Resources::operator+=(const Resources& more) {
  return combine_each(*this, more,
                      [](std::int64_t left, std::int64_t right) { return bounded(left + right); });
}

Resources& Resources::operator-=(const Resources& less) {
  return combine_each(*this, less,
                      [](std::int64_t left, std::int64_t right) { return bounded(left - right); });
}

bool Resources::holds(const Resources& pod) const {
  return holds(pod, {});
}

std::int64_t Resources::how_many(const Resources& pod) const {
  return how_many(pod, {});
}

std::int64_t Resources::how_many_by_extended(const Resources& pod,
                                             const Resources& reserved) const {
  std::int64_t most = largest_amount;
  for (const auto& [name, amount] : pod.extended) {
    most = std::min(most, (amount_of(name) - reserved.amount_of(name)) / amount);
  }
  return most;
}

Resources most_of_each(const Resources& left, const Resources& right) {
  Resources most = left;
  return combine_each(most, right,
                      [](std::int64_t one, std::int64_t other) { return std::max(one, other); });
}

}  // namespace edgewise
