#include "outputs/findings/site_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

#include "io/number_text.h"
#include "outputs/findings/findings.h"

namespace edgewise {
namespace {

std::string as_shell_word(const std::string& text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_.=%").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_plain)
             ? text
             : fmt::format("'{}'", boost::replace_all_copy(text, "'", R"('\'')"));
}

std::string flags_of(const SiteChange& change) {
  std::vector<std::string> words(change.set.size());
  std::ranges::transform(change.set, words.begin(), as_shell_word);
  return fmt::format("--set {}", fmt::join(words, " --set "));
}

// It leads up to the flags.
std::string how_to_make(const SiteChange& change) {
  if (change.in_cluster_first.empty()) {
    return "The cluster needs no change but the new plan's own. In the site file:";
  }
  return fmt::format("First, in the cluster: {}. Then in the site file:",
                     fmt::join(change.in_cluster_first, "; "));
}

std::string in_vain_sentence(const PlannedChange& planned) {
  const Score& score = planned.score;
  return fmt::format(
      "Tried in vain: with {}, {}.", planned.change.what,
      score.slo_met
          ? fmt::format("a plan uses {:.1f} kWh, which is no real saving", score.energy_kwh)
          : "the SLO is missed by " +
                list_text(tenant_names(planned.site, tenants_that_miss(score))));
}

std::optional<ChangesInWords> changes_in_words(
    std::string heading, const std::optional<PlannedChanges>& changes,
    const std::function<std::string(const PlannedChange&)>& describe) {
  if (!changes || (changes->useful.empty() && changes->in_vain.empty())) {
    return std::nullopt;
  }
  ChangesInWords words{std::move(heading)};
  for (const PlannedChange& planned : changes->useful) {
    words.useful.push_back(
        {describe(planned) + ' ' + how_to_make(planned.change), flags_of(planned.change)});
  }
  std::ranges::transform(changes->in_vain, std::back_inserter(words.in_vain), in_vain_sentence);
  return words;
}

}  // namespace

std::optional<ChangesInWords> remedies_in_words(const Evaluation& evaluation) {
  return changes_in_words("Remedies", evaluation.remedies, [](const PlannedChange& planned) {
    return fmt::format("With {}, a plan holds every SLO, at {:.1f} kWh.", planned.change.what,
                       planned.score.energy_kwh);
  });
}

std::optional<ChangesInWords> advice_in_words(const Evaluation& evaluation) {
  const double kwh = evaluation.verdict().score().energy_kwh;
  return changes_in_words(
      "What could save more", evaluation.advice, [&](const PlannedChange& planned) {
        return fmt::format("With {}, a plan uses {:.1f} kWh, {} than this one. {}",
                           planned.change.what, planned.score.energy_kwh,
                           margin_text(planned.score.energy_kwh, kwh), planned.change.drawback);
      });
}

std::string no_saving_sentence(const Evaluation& evaluation) {
  return fmt::format("The plan saves nothing: {}.", *evaluation.why_no_saving);
}

}  // namespace edgewise
