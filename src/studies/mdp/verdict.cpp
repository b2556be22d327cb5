#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "io/number_text.h"
#include "studies/mdp/outputs.h"

namespace edgewise::mdp {
namespace {

constexpr double energy_tolerance = 0.0005;  // a smaller lead would be shown as 0.0%

double energy_of(const Result& row) {
  return row.average.figures->total(&TenantFigures::energy);
}

// One tenant's share of late or of lost requests, beside its limit.
struct Requirement {
  std::string_view tenant;
  std::string_view fate;
  double share = 0;
  double allowed = 1;

  double spent() const { return share / std::max(allowed, 1e-12); }
  std::string text() const {
    return fmt::format("{} has {:.3g}% of its requests {}, where {} are allowed", tenant,
                       share < 1e-9 ? 0 : 100 * share, fate, format_percent(allowed));
  }
};

// The requirement that is closest to its limit, or furthest past it.
Requirement tightest(const Model& model, const Result& row) {
  std::vector<Requirement> all;
  for (std::size_t i = 0; i < model.tenants.size(); ++i) {
    const Tenant& tenant = model.tenants[i];
    const TenantFigures& own = row.average.figures->tenants[i];
    all.push_back({tenant.name, "late", own.late, tenant.slo.late});
    all.push_back({tenant.name, "lost", own.loss, tenant.slo.loss});
  }
  return std::ranges::max(all, {}, &Requirement::spent);
}

std::string lead_over(const Result& best, const Result& next) {
  if (!next.average.figures) {
    return " No other method found a policy.";
  }
  const double energy = energy_of(best);
  const std::string lead = is_tie(energy, energy_of(next), energy_tolerance)
                               ? "the same energy as"
                               : margin_text(energy, energy_of(next)) + " energy than";
  if (!next.average.slo_met) {
    return fmt::format(" No other method meets them. That is {} {}, which comes closest.", lead,
                       next.method);
  }
  return fmt::format(" That is {} {}, the next best{}.", lead, next.method,
                     next.servers > best.servers
                         ? ", which needs " + count_text(next.servers - best.servers, "more server")
                         : "");
}

std::string step_after_a_win(const Results& results, const Result& best) {
  std::string step =
      best.servers == results.featured_servers
          ? fmt::format("The policy is in `policy-{}-{}.csv`.", best.method, best.servers)
          : fmt::format("Write out the policy with `--method {} --servers {} -o DIR`.", best.method,
                        best.servers);
  if (best.servers > 1 && best.servers == results.rows.front().servers) {
    step += fmt::format(" See if fewer servers would do with `--servers {}..{}`.",
                        std::max(best.servers / 2, best.servers - 10), best.servers);
  }
  return step + " For real demand, with its daily rhythm, use `edgewise plan`.";
}

}  // namespace

std::vector<const Result*> ranked_methods(const Results& results) {
  const auto rank = [&](const Result* row) {
    if (row->average.slo_met) {
      return std::tuple(0.0, row->servers, energy_of(*row));
    }
    return std::tuple(row->average.figures ? tightest(results.model, *row).spent()
                                           : std::numeric_limits<double>::infinity(),
                      row->servers, 0.0);
  };
  std::vector<const Result*> best;
  for (const Result& row : results.rows) {
    const auto own = std::ranges::find(best, row.method, &Result::method);
    if (own == best.end()) {
      best.push_back(&row);
    } else if (rank(&row) < rank(*own)) {
      *own = &row;
    }
  }
  std::ranges::stable_sort(best, {}, rank);
  return best;
}

bool are_tied(const Result& a, const Result& b) {
  return a.average.slo_met && b.average.slo_met && a.servers == b.servers &&
         is_tie(energy_of(a), energy_of(b), energy_tolerance);
}

std::string mdp_verdict(const Results& results) {
  const std::vector<const Result*> ranked = ranked_methods(results);
  const Result& best = *ranked.front();
  if (!best.average.slo_met) {
    return "No policy tried meets every tenant's requirements.";
  }
  std::vector<std::string> winners;
  for (const Result* row : ranked) {
    if (are_tied(*row, best)) {
      winners.push_back(row->method);
    }
  }
  const std::string figures =
      fmt::format("every requirement with {}, at an energy cost of {:.4g} a slot",
                  count_text(best.servers, "server"), energy_of(best));
  if (ranked.size() == 1) {
    return fmt::format("{}, the only method tried, meets {}.", best.method, figures);
  }
  return fmt::format(
      "{} {} {}.{}", list_text(winners, winners.size()),
      winners.size() > 1 ? "tie: each meets" : "wins: it meets", figures,
      winners.size() < ranked.size() ? lead_over(best, *ranked[winners.size()]) : "");
}

Answers mdp_answers(const Results& results) {
  const Result& best = *ranked_methods(results).front();
  const int most = results.rows.back().servers;
  const std::string more_servers =
      fmt::format("Try more servers, as with `--servers {}..{}`, or loosen a tenant's `slo`.",
                  most + 1, most + std::max(4, most / 2));
  if (!best.average.figures) {
    return {.safety = fmt::format("No: {}.", best.average.proposal.note),
            .next_step = more_servers};
  }
  const std::string closest = tightest(results.model, best).text();
  if (!best.average.slo_met) {
    return {.safety = fmt::format("No. The closest is {} with {}, under which {}.", best.method,
                                  count_text(best.servers, "server"), closest),
            .next_step = more_servers};
  }
  const bool is_certain = best.average.exact && best.average.converged;
  return {.safety = fmt::format(
              "Yes, in the slot model{}. Under {}, the closest to a limit is that {}.",
              is_certain ? "" : ", though its figures are not exact", best.method, closest),
          .next_step = step_after_a_win(results, best)};
}

}  // namespace edgewise::mdp
