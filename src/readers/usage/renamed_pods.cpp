#include "readers/usage/renamed_pods.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>
#include <set>

#include "model/spelling.h"

namespace edgewise {
namespace {

// In a rolling update the old pod runs on beside the new one, and its rate() lasts minutes more.
constexpr Seconds longest_handover_s = 15 * minute_s;

struct NamedPod {
  std::size_t workload = 0;
  packing::Stretch life;  // from its first value to its last
  std::string owner;      // its name without the suffix
  std::size_t suffix_length = 0;
  bool has_generated_suffix = false;  // beyond doubt: five consonants alone may be a word
};

// Gives nothing for a workload that is there all the time, or whose name has no suffix.
std::optional<NamedPod> as_pod(const packing::Usage& usage, std::size_t workload) {
  // Kubernetes adds a ReplicaSet's hash and five random characters, and never uses a vowel.
  static const std::regex generated(
      R"((?:(-[b-df-hj-np-tv-xz24-9]{6,10}|-[a-f\d]{8,10})-|-(?!\d{5}))[b-df-hj-np-tv-xz24-9]{5}(?![\w-]))");
  // A number is no such suffix: it is the lasting name of a machine or of a StatefulSet's pod.
  static const std::regex other(R"((-(?=[a-z]{0,9}\d)[a-z\d]{6,10})?-(?!\d+$)[a-z\d]{3,10}$)",
                                std::regex::icase);
  constexpr std::size_t longest_pod_name = 500;
  const auto values = usage.of(workload, usage.whole());
  NamedPod pod{.workload = workload, .life = usage.whole()};
  while (pod.life.size() > 0 && std::isnan(values[pod.life.first])) {
    ++pod.life.first;
  }
  while (pod.life.size() > 0 && std::isnan(values[pod.life.end - 1])) {
    --pod.life.end;
  }
  const std::string& name = usage.names[workload];
  if (pod.life.size() == 0 || pod.life.size() == usage.samples || name.size() > longest_pod_name) {
    return std::nullopt;
  }
  std::smatch suffix;
  const bool looks_generated = std::regex_search(name, suffix, generated);
  if (!looks_generated && !std::regex_search(name, suffix, other)) {
    return std::nullopt;
  }
  pod.suffix_length = suffix.length();
  pod.has_generated_suffix =
      looks_generated &&
      (suffix[1].matched || suffix.str().find_first_of("0123456789") != std::string::npos);
  pod.owner = suffix.prefix().str() + suffix.suffix().str();
  return pod;
}

// Names such as shop-web and shop-mail only look like those of one Deployment's pods. So unless
// Kubernetes made the suffixes, they must be as long, and the new pod must start just as the old
// one ends.
bool replaces(const NamedPod& next, const NamedPod& last, Seconds interval_s) {
  const double handover = std::max(1.0, longest_handover_s / interval_s);
  const double overlap = static_cast<double>(last.life.end) - static_cast<double>(next.life.first);
  const auto shorter_life = static_cast<double>(std::min(last.life.size(), next.life.size()));
  const bool may_pause = last.has_generated_suffix && next.has_generated_suffix;
  return overlap <= std::min(handover, shorter_life / 2) &&
         (may_pause || (-overlap <= handover && last.suffix_length == next.suffix_length));
}

// Gives the first pod of each line of succession, which now has the usage of all the rest.
std::vector<std::size_t> join_successors(std::vector<NamedPod> pods, packing::Usage& usage,
                                         std::vector<bool>& is_joined) {
  std::ranges::stable_sort(pods, {}, [](const NamedPod& pod) { return pod.life.first; });
  struct Line {
    std::size_t first_workload;
    const NamedPod* last_pod;
  };
  std::multimap<std::size_t, Line> lines_by_end;
  for (const NamedPod& pod : pods) {
    // The lines that end just before and just after this pod's start are the nearest candidates.
    auto line = lines_by_end.upper_bound(pod.life.first);
    if (line != lines_by_end.begin() &&
        replaces(pod, *std::prev(line)->second.last_pod, usage.interval_s)) {
      --line;
    }
    std::size_t first = pod.workload;
    if (line != lines_by_end.end() && replaces(pod, *line->second.last_pod, usage.interval_s)) {
      first = line->second.first_workload;
      lines_by_end.erase(line);
      is_joined[pod.workload] = true;
      for (std::size_t sample = pod.life.first; sample < pod.life.end; ++sample) {
        usage.of(first)[sample] =
            std::fmax(usage.of(first)[sample], usage.of(pod.workload)[sample]);
      }
    }
    lines_by_end.emplace(pod.life.end, Line{first, &pod});
  }
  std::vector<std::size_t> firsts;
  firsts.reserve(lines_by_end.size());
  for (const auto& [end, line] : lines_by_end) {
    firsts.push_back(line.first_workload);
    // A placement must name the pod that runs now.
    std::swap(usage.names[line.first_workload], usage.names[line.last_pod->workload]);
  }
  return firsts;
}

}  // namespace

std::optional<std::string> join_renamed_pods(packing::Usage& usage) {
  std::map<std::string, std::vector<NamedPod>> by_owner;
  for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
    if (const auto pod = as_pod(usage, workload)) {
      by_owner[pod->owner].push_back(*pod);
    }
  }
  const std::set<std::string> taken(usage.names.begin(), usage.names.end());
  std::vector<bool> is_joined(usage.workloads());
  for (const auto& [owner, pods] : by_owner) {
    const auto firsts = join_successors(pods, usage, is_joined);
    if (pods.size() > 1 && firsts.size() == 1 && !owner.empty() && !taken.contains(owner)) {
      usage.names[firsts.front()] = owner;
    }
  }
  const auto example = std::ranges::find(is_joined, true);
  if (example == is_joined.end()) {
    return std::nullopt;
  }
  std::string note = fmt::format(
      "{} of its series, such as '{}', start where another of a like name ends; each is taken as "
      "the same workload after a rollout",
      std::ranges::count(is_joined, true), excerpt(usage.names[example - is_joined.begin()]));
  remove_workloads(usage, is_joined);
  return note;
}

void remove_workloads(packing::Usage& usage, const std::vector<bool>& is_removed) {
  std::size_t kept = 0;
  for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
    if (!is_removed[workload] && kept++ != workload) {
      std::ranges::copy(usage.of(workload), usage.of(kept - 1).begin());
      usage.names[kept - 1] = usage.names[workload];
    }
  }
  usage.names.resize(kept);
  usage.values.resize(kept * usage.samples);
}

}  // namespace edgewise
