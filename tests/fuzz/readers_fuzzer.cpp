// Gives each input to every reader of users' files. Only an InputError may come of it.

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

#include "outputs/readings/demand_summary.h"
#include "outputs/readings/service_summary.h"
#include "readers/demand/demand_file.h"
#include "readers/load_test/load_test_file.h"
#include "readers/site/site_file.h"
#include "readers/usage/usage_file.h"

namespace edgewise {
namespace {

// The input's length chooses the options, so that a seed is an ordinary file.
DemandOptions options_for(std::size_t length) {
  DemandOptions options;
  options.notation.zone = length % 2 == 0 ? "UTC" : "Europe/Berlin";
  constexpr std::array columns = {"*", "", "", "*", "", "", "/cart", "shop", "", "", ""};
  options.column = columns[length % columns.size()];
  if (length % 7 < demand_unit_names().size()) {
    options.unit = static_cast<DemandUnit>(length % 7);
  }
  if (length % 5 == 0) {
    options.interval_s = 90;
  }
  return options;
}

void as_demand(const std::string& path, std::size_t length) {
  const DemandReading reading = read_demand(path, options_for(length));
  bool has_value = false;
  for (const auto& count : reading.counts.values) {
    has_value = has_value || count;
    if (count && (!std::isfinite(*count) || *count < 0)) {
      std::abort();
    }
  }
  if (!has_value || reading.counts.interval_s <= 0) {
    std::abort();
  }
  demand_summary_text(demand_summary(reading, "Europe/Berlin"));
}

void as_load_test(const std::string& path, std::size_t /*length*/) {
  const auto stages = read_load_test(path, "");
  try {
    service_summary_text(estimate_from_load(stages, {}));
  } catch (const ValueError& error) {
    throw InputError(error.what());
  }
}

void as_usage(const std::string& path, std::size_t length) {
  const DemandOptions options = options_for(length);
  std::vector<std::string> notes;
  const packing::Usage usage = read_usage(
      {.path = path, .notation = options.notation, .interval_s = options.interval_s}, notes);
  if (usage.workloads() == 0 || usage.values.size() != usage.workloads() * usage.samples) {
    std::abort();
  }
}

void as_site(const std::string& path, std::size_t /*length*/) {
  site_to_json(read_site_file(path, {}, replay_needs).site);
}

}  // namespace
}  // namespace edgewise

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) {
    std::abort();
  }
  for (const auto read :
       {edgewise::as_demand, edgewise::as_load_test, edgewise::as_usage, edgewise::as_site}) {
    try {
      read("/proc/self/fd/" + std::to_string(file), size);
    } catch (const edgewise::InputError&) {
      continue;
    }
  }
  return 0;
}
