#pragma once

#include <string>
#include <vector>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

bool has_missed_a_plan(const Evaluation& evaluation);

// The tightest SLO, in tenths of a percent, that the tenant met.
Slo slo_that_held(Slo slo, const TenantScore& score);

std::string remedy_sentence(const Site& site, const Evaluation& evaluation);  // for a missed plan
std::string growth_sentence(const Site& site, const Growth& growth);
std::string advice_sentence(const SiteAdvice& advice, const Score& planned);

// All of those that apply.
std::vector<std::string> what_if_sentences(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
