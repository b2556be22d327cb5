#include "cli/flags/pack_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <set>

#include "cli/flags/flag_value.h"
#include "studies/packing/placement_file.h"

namespace edgewise::packing {
namespace {

double parse_overload(std::string_view text) {
  const double share = parse_share(text);
  if (share >= 1) {
    throw ValueError("write a share below 100%, such as 1%");
  }
  // As a fraction this would be a target that nobody wants.
  if (constexpr double likely_most = 0.05; share > likely_most && !text.ends_with('%')) {
    throw ValueError(fmt::format("ambiguous: write {}% or {}", text, format_percent(share)));
  }
  return share;
}

double parse_correlation(std::string_view text) {
  const double value = parse_number(text);
  if (std::abs(value) > 1) {
    throw ValueError("write a correlation from -1 to 1, a range such as 0..0.5, or sweep");
  }
  return value;
}

// A range goes in steps of 0.05.
std::vector<double> parse_thresholds(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (text == "sweep") {
    return usual_thresholds();
  }
  std::vector<double> values{parse_correlation(text.substr(0, dots))};
  if (dots != std::string_view::npos) {
    const double last = parse_correlation(text.substr(dots + 2));
    if (last < values.front()) {
      throw ValueError("write the lower end first, as in 0..0.5");
    }
    while (values.back() < last - 1e-9) {
      values.push_back(std::min(std::round((values.back() + 0.05) * 1e9) / 1e9, last));
    }
  }
  return values;
}

std::vector<std::size_t> parse_apart(std::string_view text,
                                     const std::vector<std::string>& workloads) {
  std::vector<std::string> names;
  boost::split(names, text, [](char c) { return c == ','; });
  std::vector<std::size_t> apart;
  for (std::string& name : names) {
    boost::trim(name);
    const std::size_t workload = std::ranges::find(workloads, name) - workloads.begin();
    if (workload == workloads.size()) {
      throw ValueError(
          fmt::format("the usage has no workload named '{}'; check its header", excerpt(name)));
    }
    if (std::ranges::find(apart, workload) != apart.end()) {
      throw ValueError(
          fmt::format("'{}' cannot be apart from itself; name it once", excerpt(name)));
    }
    apart.push_back(workload);
  }
  if (apart.size() < 2) {
    throw ValueError("name two or more workloads, such as db1,db2");
  }
  return apart;
}

// `--threshold` alone can only mean TDACP.
PlacementMethod method_asked_for(const PackFlags& flags) {
  return flag_value("--method",
                    flags.method.value_or(flags.thresholds.empty() ? "soft-peak" : "tdacp"),
                    placement_method_named);
}

void refuse_if(bool is_wrong, const char* message) {
  if (is_wrong) {
    throw InputError(message);
  }
}

}  // namespace

std::vector<Flag> pack_flags(PackFlags& flags) {
  std::vector<Flag> all = {
      {"FILE", &flags.instance, "A .vbp instance, instead of --usage"},
      {"--usage", &flags.usage.files,
       "One resource: a column for each workload, a folder of files, or -", "FILE"},
      {"--capacity", &flags.capacities, "What a server has of it, in the file's unit", "N"},
      {"--holdout", &flags.usage.holdout, "A share, duration or time, only judged on", "WHEN"},
      {"--method", &flags.method, "soft-peak (default), tdacp, best-fit, p95 or peak", "M"},
      {"--overload", &flags.overload, "The most overloaded server-intervals tomorrow (default 1%)",
       "SHARE"},
      {"--threshold", CommaSeparated{&flags.thresholds},
       "TDACP's (default 0.25); several, 0..0.5 or sweep takes the best", "R"},
      {"--servers", WholeNumber{&flags.servers, 1, 1'000'000},
       "Use this many, instead of choosing"},
      {"--from", &flags.from, "Improve this placement, as --json printed it", "PLACEMENT"},
      {"--max-moves", WholeNumber{&flags.most_moves, 0, 1'000'000'000},
       "Move at most this many of its workloads (default: any)"},
      {"--apart", &flags.apart, "Keep these workloads on different servers; may repeat", "A,B"},
      {"--effort", WholeNumber{&flags.effort, 0, 10'000},
       "Search a .vbp instance this many times as long (default 1)"}};
  std::ranges::copy(usage_reading_flags(flags.usage), std::back_inserter(all));
  return all;
}

void check_pack_flags(const PackFlags& flags) {
  if (flags.instance) {
    refuse_if(!flags.usage.files.empty() || !flags.capacities.empty(),
              "FILE is a .vbp instance, which has its own sizes and capacities; give a table of "
              "usage as --usage FILE");
    refuse_if(flags.usage.holdout || flags.method || flags.overload || !flags.thresholds.empty() ||
                  flags.from || flags.most_moves || !flags.apart.empty(),
              "--holdout, --method, --overload, --threshold, --from, --max-moves and --apart are "
              "for --usage; leave them out for a .vbp instance");
    return;
  }
  refuse_if(flags.usage.files.empty(),
            "nothing to pack; give --usage FILE --capacity N, or a .vbp file");
  refuse_if(flags.usage.files.size() != flags.capacities.size(),
            "--capacity: give one for each --usage, in the same order");
  refuse_if(flags.effort.has_value(), "--effort: it is for a .vbp instance; leave it out");
  refuse_if(flags.most_moves && !flags.from,
            "--max-moves: give the placement to improve with --from");
  const PlacementMethod method = method_asked_for(flags);
  refuse_if(flags.from && method != PlacementMethod::soft_peak,
            "--from: only soft-peak improves a placement; leave out --method");
}

double parse_capacity(std::string_view text) {
  double capacity = 0;
  if (text.ends_with('m')) {
    capacity = to_cores(parse_cpu(text));
  } else {
    const bool has_unit = text.find_first_of("kMGTPi") != std::string_view::npos;
    capacity = has_unit ? static_cast<double>(parse_memory(text)) : parse_number(text);
  }
  if (capacity < 1e-9) {
    throw ValueError("write what one server has, above 0 and in the unit of the usage file");
  }
  return capacity;
}

std::vector<double> usual_thresholds() {
  return {-0.1, 0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.8, 1};
}

PlacementOptions placement_options(const PackFlags& flags,
                                   const std::vector<std::string>& workloads) {
  PlacementOptions options{.method = method_asked_for(flags), .servers = flags.servers};
  if (flags.overload) {
    options.overload = flag_value("--overload", *flags.overload, parse_overload);
  }
  std::set<double> thresholds;
  for (const std::string& text : flags.thresholds) {
    const std::vector<double> values = flag_value("--threshold", text, parse_thresholds);
    thresholds.insert(values.begin(), values.end());
  }
  if (!thresholds.empty()) {
    options.thresholds.assign(thresholds.begin(), thresholds.end());
  }
  for (const std::string& text : flags.apart) {
    options.apart.separate(flag_value(
        "--apart", text, [&](std::string_view names) { return parse_apart(names, workloads); }));
  }
  if (flags.from) {
    options.from = read_placement_file(*flags.from, workloads);
    options.most_moves = flags.most_moves.value_or(static_cast<int>(workloads.size()));
  }
  return options;
}

}  // namespace edgewise::packing
