#include "outputs/findings/gap.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "io/number_text.h"

namespace edgewise {
namespace {

constexpr int most_in_a_sentence = 3;

std::string reason_text(WhyOn why, const TimeOn& time) {
  const std::string_view words = wording_of(why).words;
  return time.tenants.empty() ? std::string(words)
                              : fmt::format("{} ({})", words, fmt::join(time.tenants, ", "));
}

// Each reason names the tenants of the server that had it longest.
ServerReasons reasons_of_all(const std::vector<ServerReasons>& servers) {
  ServerReasons all;
  std::map<WhyOn, Seconds> longest_s;
  for (const ServerReasons& reasons : servers) {
    for (const auto& [why, time] : reasons) {
      all[why].length_s += time.length_s;
      if (time.length_s > longest_s[why]) {
        longest_s[why] = time.length_s;
        all[why].tenants = time.tenants;
      }
    }
  }
  return all;
}

// The rules come last, and as one. Several often ask for the same servers, so the hours of each say
// little of what easing it would save.
std::vector<std::string> main_reasons(const ServerReasons& all) {
  constexpr double notable_share = 0.02;
  const Seconds notable_s = notable_share * hours_on(all) * hour_s;
  std::vector<std::string> parts;
  std::vector<std::string> rules;
  Seconds rules_s = 0;
  for (const auto& [why, time] : longest_first(all)) {
    if (why <= WhyOn::spread) {
      rules.push_back(reason_text(why, time));
      rules_s += time.length_s;
    } else if (time.length_s >= notable_s && std::ssize(parts) < most_in_a_sentence) {
      parts.push_back(fmt::format("{:.1f} for {}", time.length_s / hour_s, reason_text(why, time)));
    }
  }
  if (!rules.empty()) {
    parts.push_back(fmt::format("{:.1f} for {}", rules_s / hour_s, list_text(rules, rules.size())));
  }
  return parts;
}

}  // namespace

Wording wording_of(GapCause cause) {
  switch (cause) {
    case GapCause::rules:
      return {"rules", "the site's rules and the minimum replicas"};
    case GapCause::peaks:
      return {"peaks", "peaks that the SLOs allow to be missed"};
    case GapCause::reservations:
      return {"reservations", "what pods above the minimum reserve"};
    case GapCause::spare_servers:
      return {"spare_servers", "spare_servers"};
    case GapCause::rollout:
      return {"rollout", "room for a rollout's extra pod"};
    case GapCause::no_data:
      return {"no_data", "servers that a gap in the demand has started"};
    case GapCause::undrainable:
      return {"undrainable", "servers with a pod that cannot be drained"};
    case GapCause::headroom:
      return {"headroom", "headroom"};
    case GapCause::min_off:
      return {"min_off", "servers waiting out min_off"};
    case GapCause::power_cycles:
      return {"power_cycles", "servers that have used up their power cycles"};
    case GapCause::always_on:
      return {"always_on", "servers that are left on though not needed"};
    case GapCause::switching:
      return {"switching", "boots and shutdowns"};
    case GapCause::server_kind:
      return {"server_kind", "a less efficient kind of server being on"};
    case GapCause::cpu_efficiency:
      return {"cpu_efficiency", "work at more than the fewest watts a core"};
    case GapCause::pod_cpu:
      return {"pod_cpu", "the CPU of start-ups, idle pods and other pods"};
    case GapCause::allowed_loss:
      break;
  }
  return {"allowed_loss", "work that the SLOs allow to be lost"};
}

Wording wording_of(WhyOn why) {
  switch (why) {
    case WhyOn::keep_on:
      return {"keep_on", "keep_on"};
    case WhyOn::no_boot:
      return {"no_boot", "having no boot time"};
    case WhyOn::min_servers:
      return {"min_servers", "min_servers"};
    case WhyOn::calendar:
      return {"calendar", "the calendar"};
    case WhyOn::placement:
      return {"placement", "pods that may not run on the others"};
    case WhyOn::spread:
      return {"spread", "a spread"};
    case WhyOn::minimum_replicas:
      return {"minimum_replicas", "room for the minimum replicas"};
    case WhyOn::cpu_in_use:
      return {"cpu_in_use", "CPU in use"};
    case WhyOn::memory:
      return {"memory", "the memory of further pods"};
    case WhyOn::cpu_reserved:
      return {"cpu_reserved", "the CPU that further pods reserve"};
    case WhyOn::other_resource:
      return {"other_resource", "pod slots or another resource"};
    case WhyOn::spare_servers:
      return {"spare_servers", "spare_servers"};
    case WhyOn::rollout:
      return {"rollout", "room for a rollout's extra pod"};
    case WhyOn::always_on:
      return {"always_on", "a policy that switches none off"};
    case WhyOn::no_data:
      return {"no_data", "a gap in the demand"};
    case WhyOn::undrainable:
      return {"undrainable", "a pod that cannot be drained"};
    case WhyOn::power_cycles:
      return {"power_cycles", "max_power_cycles_per_day"};
    case WhyOn::min_off:
      return {"min_off", "waiting out min_off"};
    case WhyOn::headroom:
      return {"headroom", "headroom"};
    case WhyOn::booting:
      return {"booting", "booting"};
    case WhyOn::shutting_down:
      break;
  }
  return {"shutting_down", "shutting down"};
}

std::vector<std::pair<GapCause, double>> gap_causes(const Evaluation& evaluation) {
  if (!evaluation.verdict().score().slo_met) {
    return {};
  }
  std::vector<std::pair<GapCause, double>> causes(evaluation.gap.kwh.begin(),
                                                  evaluation.gap.kwh.end());
  std::ranges::stable_sort(causes, std::greater{}, &std::pair<GapCause, double>::second);
  return causes;
}

std::vector<std::pair<WhyOn, TimeOn>> longest_first(const ServerReasons& reasons) {
  std::vector<std::pair<WhyOn, TimeOn>> sorted(reasons.begin(), reasons.end());
  std::ranges::stable_sort(sorted, std::greater{},
                           [](const auto& reason) { return reason.second.length_s; });
  return sorted;
}

double hours_on(const ServerReasons& reasons) {
  Seconds length_s = 0;
  for (const auto& [why, time] : reasons) {
    length_s += time.length_s;
  }
  return length_s / hour_s;
}

std::vector<std::string> gap_sentences(const Evaluation& evaluation) {
  std::vector<std::string> sentences;
  std::vector<std::string> parts;
  const auto causes = gap_causes(evaluation);
  for (const auto& [cause, kwh] : std::views::take(causes, most_in_a_sentence)) {
    if (const std::string amount = fixed_text(kwh, 2); amount != "0.00") {
      parts.push_back(fmt::format("{} for {}", amount, wording_of(cause).words));
    }
  }
  if (!parts.empty()) {
    const double gap_kwh = evaluation.verdict().score().energy_kwh - evaluation.lower_bound_kwh;
    sentences.push_back(fmt::format("It is {} kWh above the lower bound, including {}.",
                                    fixed_text(gap_kwh, 2), fmt::join(parts, "; ")));
  }

  const ServerReasons all = reasons_of_all(evaluation.gap.servers);
  parts = main_reasons(all);
  if (!parts.empty()) {
    sentences.push_back(fmt::format("Servers are on for {:.1f} hours, including {}.", hours_on(all),
                                    fmt::join(parts, "; ")));
  }
  return sentences;
}

TextTable server_reasons_table(const Site& site, const Gap& gap) {
  TextTable table{.headings = {"Server", "Hours on", "Hours of those, and what for"}};
  for (std::size_t server = 0; server < site.servers.size(); ++server) {
    std::vector<std::string> parts;
    for (const auto& [why, time] : longest_first(gap.servers[server])) {
      const std::string hours = fixed_text(time.length_s / hour_s, 1);
      if (hours != "0.0" || parts.empty()) {
        parts.push_back(fmt::format("{} for {}", hours, reason_text(why, time)));
      }
    }
    table.rows.push_back({site.servers[server].name, fixed_text(hours_on(gap.servers[server]), 1),
                          parts.empty() ? "always off" : fmt::to_string(fmt::join(parts, "; "))});
  }
  return table;
}

}  // namespace edgewise
