#include "outputs/report/tariff.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

std::string yearly_amounts(const Site& site, const Score& score) {
  const double kwh = kwh_a_year(score);
  std::vector<std::string> amounts;
  if (site.price_per_kwh) {
    amounts.push_back(fmt::format("{:.0f}{}{}", kwh * *site.price_per_kwh,
                                  site.currency.empty() ? "" : " ", site.currency));
  }
  if (site.co2_g_per_kwh) {
    amounts.push_back(fmt::format("{:.0f} kg of CO2", kwh * *site.co2_g_per_kwh / 1e3));
  }
  return fmt::format("{}", fmt::join(amounts, " and "));
}

}  // namespace

void add_tariff(const Site& site, double energy_kwh, Json& result) {
  if (site.price_per_kwh) {
    result["cost"] = energy_kwh * *site.price_per_kwh;
    result["currency"] = site.currency;
  }
  if (site.co2_g_per_kwh) {
    result["co2_kg"] = energy_kwh * *site.co2_g_per_kwh / 1e3;
  }
}

std::optional<std::string> tariff_sentence(const Site& site, const Evaluation& evaluation) {
  if (!site.price_per_kwh && !site.co2_g_per_kwh) {
    return std::nullopt;
  }
  const std::string today =
      evaluation.results.size() > 1
          ? fmt::format(", against {} with today's settings",
                        yearly_amounts(site, evaluation.results.front().score()))
          : "";
  return fmt::format("A year like the held-out window would cost {}{}.",
                     yearly_amounts(site, evaluation.verdict().score()), today);
}

}  // namespace edgewise
