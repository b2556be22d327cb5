// Runs the controller through random faults until it has lived so many site-hours.

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "support/faults/fault_run.h"

int main(int argc, char** argv) try {
  using namespace edgewise;
  double hours = 1000;
  std::uint64_t first_seed = 1;
  int most_failures = 1;
  CLI::App flags("Tries the controller on simulated faults. Each seed is one site for half a day.");
  flags.add_option("--hours", hours, "Site-hours in all")->check(CLI::PositiveNumber);
  flags.add_option("--seed", first_seed, "Of the first site");
  flags.add_option("--failures", most_failures, "After which it stops")->check(CLI::PositiveNumber);
  CLI11_PARSE(flags, argc, argv);

  double done = 0;
  int failures = 0;
  std::uint64_t seed = first_seed;
  for (; done < hours && failures < most_failures; ++seed) {
    const FaultOutcome outcome = run_random_faults(seed);
    done += outcome.length_s / hour_s;
    if (!outcome.broken.empty()) {
      ++failures;
      fmt::print("{}\nseed {}, at {}s: {}\n\n", fmt::join(outcome.trace, "\n"), seed,
                 outcome.length_s, outcome.broken);
    }
  }
  fmt::print("{:.0f} site-hours on {} generated sites; {} broke an invariant\n", done,
             seed - first_seed, failures);
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
