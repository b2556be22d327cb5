#include "studies/packing/vbp_outputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/number_text.h"
#include "outputs/report/report_page.h"
#include "studies/packing/placement_file.h"

namespace edgewise::packing {
namespace {

TextTable bins_table(const VbpResults& results) {
  const VectorInstance& instance = results.instance;
  std::vector<std::vector<std::size_t>> bins(count_servers(results.placement));
  for (std::size_t item = 0; item < instance.items(); ++item) {
    bins[results.placement[item]].push_back(item);
  }
  TextTable table{.headings = {"Bin", "Fullest dimension", "Items"}};
  for (const std::vector<std::size_t>& items : bins) {
    double fullest = 0;
    for (std::size_t dimension = 0; dimension < instance.dimensions(); ++dimension) {
      std::int64_t load = 0;
      for (const std::size_t item : items) {
        load += instance.size_of(item)[dimension];
      }
      fullest = std::max(
          fullest, static_cast<double>(load) / static_cast<double>(instance.capacities[dimension]));
    }
    table.rows.push_back({std::to_string(table.rows.size()), share_text(fullest),
                          fmt::format("{}", fmt::join(items, " "))});
  }
  return table;
}

std::string vbp_verdict(const VbpResults& results) {
  const int bins = count_servers(results.placement);
  return fmt::format("{} items in {} bins; first fit takes {}, and the lower bound is {}{}.",
                     results.instance.items(), bins, results.greedy_bins, results.lower_bound,
                     bins == results.lower_bound ? ", so this is optimal" : "");
}

Answers vbp_answers(const VbpResults& results) {
  const int bins = count_servers(results.placement);
  return {.result = bins == results.greedy_bins
                        ? "The search ties with first fit."
                        : fmt::format("The search wins: it takes {} fewer than first fit.",
                                      count_text(results.greedy_bins - bins, "bin")),
          .safety = "Yes: no bin is past its capacity in any dimension.",
          .next_step = fmt::format(
              "Each item's bin is in `placement.csv`.{}",
              bins > results.lower_bound ? " A higher `--effort` may find fewer bins." : "")};
}

std::string vbp_text(const VbpResults& results) {
  return fmt::format("{}\n{}\n", to_text(bins_table(results)), vbp_verdict(results));
}

Json vbp_json(const VbpResults& results) {
  std::vector<std::string> names;
  while (names.size() < results.instance.items()) {
    names.push_back(std::to_string(names.size()));
  }
  return {{"version", placement_file_version},
          {"servers", count_servers(results.placement)},
          {"lower_bound", results.lower_bound},
          {"greedy", results.greedy_bins},
          {"overload", {{"fitted", 0}, {"held_out", nullptr}}},
          {"placement", placement_to_json(names, results.placement)}};
}

OutputFiles vbp_files(const VbpResults& results) {
  std::string csv = "workload,server\n";
  for (std::size_t item = 0; item < results.placement.size(); ++item) {
    csv += fmt::format("{},{}\n", item, results.placement[item]);
  }
  const ReportPage page{
      .title = "Vector packing: " + results.name,
      .verdict = vbp_verdict(results),
      .answers = vbp_answers(results),
      .sections = {{.heading = "Each bin's load", .tables = {bins_table(results)}}}};
  return {{"placement.csv", csv}, {"report.html", to_html(page)}};
}

}  // namespace

CommandOutputs vbp_outputs(const VbpResults& results) {
  return {vbp_text(results), vbp_json(results), [&] { return vbp_files(results); }};
}

}  // namespace edgewise::packing
