#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/text_table.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// A key for the summary, and words for people.
struct Wording {
  std::string_view key;
  std::string_view words;
};
Wording wording_of(GapCause cause);
Wording wording_of(WhyOn why);

// The largest first. There are none for a policy that missed an SLO, as the bound is not for it.
std::vector<std::pair<GapCause, double>> gap_causes(const Evaluation& evaluation);

// The longest first.
std::vector<std::pair<WhyOn, TimeOn>> longest_first(const ServerReasons& reasons);
double hours_on(const ServerReasons& reasons);

// The largest causes of the gap, and the main reasons for which servers were on.
std::vector<std::string> gap_sentences(const Evaluation& evaluation);

TextTable server_reasons_table(const Site& site, const Gap& gap);

}  // namespace edgewise
