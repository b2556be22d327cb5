#include "survey/update/closeness.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/errors.h"
#include "model/units.h"
#include "survey/update/yaml_source.h"

namespace edgewise {
namespace {

struct Tolerance {
  double (*parse)(std::string_view) = nullptr;
  double share = 0;
  double amount = 0;
};

double parse_amount_or_share(std::string_view text) {
  return text.ends_with('%') ? parse_share(text) : parse_quantity(text);
}

Tolerance tolerance_of(const std::string& key, bool is_measured) {
  static const std::map<std::string, Tolerance> by_key = {
      {"service.cpu_per_request", {parse_duration, 0.03}},
      {"service.idle_cpu", {parse_quantity, 0.1, 0.002}},
      {"service.startup", {parse_duration, 0.25, 2}},
      {"service.startup_cpu", {parse_quantity, 0.2}},
      {"service.shutdown", {parse_duration}},
      {"pod.min_cpu_request", {parse_quantity, 0.1}},
      {"observed.latency", {parse_duration, 0.05}},
      {"observed.within", {parse_share, 0, 0.001}},
      {"observed.rate", {parse_number, 0.05}},
      {"observed.mean_replicas", {parse_number, 0.05}},
      {"observed.memory", {parse_quantity, 0.05}},
      {"kubernetes.container_share", {parse_share, 0.05}},
      {"demand.history", {parse_duration, 0, hour_s}},
      {"overhead.cpu", {parse_quantity, 0.1, 0.01}},
      {"overhead.memory", {parse_quantity, 0.1}},
      {"power", {parse_power, 0.03, 1}},
      {"boot", {parse_duration, 0.1}}};
  if (const auto found = by_key.find(key); found != by_key.end()) {
    return found->second;
  }
  // Checksums and names may look like numbers.
  const bool is_amount = key.starts_with("pod.") || key == "cpu" || key == "memory" || is_measured;
  return {is_amount ? parse_amount_or_share : nullptr, is_measured ? 0.05 : 0};
}

bool is_within(const Tolerance& tolerance, const Json& one, const Json& other) try {
  if (one.is_object() && other.is_object() && one.size() == other.size()) {
    return std::ranges::all_of(keys_of_map(one), [&](const std::string& key) {
      return is_within(tolerance, one[key], part_of(other, key.c_str()));
    });
  }
  if (tolerance.parse == nullptr || !one.is_string() || !other.is_string() || one == other) {
    return is_same_yaml(one, other);
  }
  const double first = tolerance.parse(one.get<std::string>());
  const double second = tolerance.parse(other.get<std::string>());
  return std::abs(first - second) <= std::max(tolerance.share * first, tolerance.amount);
} catch (const ValueError&) {
  return false;
}

// A query of a shared Service has a measured share before each " * ".
bool differ_only_in_shares(std::string_view one, std::string_view other) {
  constexpr std::string_view times = " * ";
  const auto take_share = [&](std::string_view& query) {
    const std::size_t end = query.find(times);
    const std::size_t begin = query.substr(0, end).find_last_not_of("0123456789.") + 1;
    std::pair parts(query.substr(0, begin), Json(query.substr(begin, end - begin)));
    query.remove_prefix(end + times.size());
    return parts;
  };
  while (one.find(times) != std::string_view::npos && other.find(times) != std::string_view::npos) {
    const auto [before, share] = take_share(one);
    const auto [other_before, other_share] = take_share(other);
    if (before != other_before || !is_within({parse_number, 0.05}, share, other_share)) {
      return false;
    }
  }
  return one == other;
}

}  // namespace

bool is_close(const std::string& key, const Json& one, const Json& other, bool is_measured) {
  if ((key == "demand.query" || key.starts_with("queries.")) && one.is_string() &&
      other.is_string()) {
    return differ_only_in_shares(one.get<std::string>(), other.get<std::string>());
  }
  return is_within(tolerance_of(key, is_measured), one, other);
}

}  // namespace edgewise
