#include "readers/demand/demand_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "io/text_file.h"
#include "model/errors.h"
#include "readers/demand/access_log.h"
#include "readers/demand/demand_json.h"
#include "readers/demand/demand_table.h"
#include "readers/demand/demand_unit.h"

namespace edgewise {
namespace {

DemandReading read_by_format(TextStream& stream, const DemandOptions& options) {
  if (is_access_log(stream.head())) {
    return read_access_log(stream, options);
  }
  if (starts_as_json(stream.head())) {
    return read_demand_json(parse_json(stream.whole(json_limit_mib)), options);
  }
  return read_demand_table(stream, options);
}

}  // namespace

DemandReading read_demand(const std::filesystem::path& path, const DemandOptions& options) {
  TextStream stream(path, options.encoding);
  try {
    return read_by_format(stream, options);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}: {}", stream.path().string(), error.what()));
  }
}

Series read_demand_file(const std::filesystem::path& path, const DemandOptions& options) {
  DemandReading reading = read_demand(path, options);
  // An assumed unit is only mentioned in a note, which this caller does not show.
  if (!reading.notes.empty() && !options.unit && !meaning_of_name(reading.column)) {
    throw InputError(
        fmt::format("{}: {}; it needs `unit` here", path.string(), reading.notes.front()));
  }
  return std::move(reading.counts);
}

std::string demand_csv(const Series& counts) {
  std::string csv = "timestamp,requests\n";
  for (std::size_t slot = 0; slot < counts.values.size(); ++slot) {
    const std::optional<double>& count = counts.values[slot];
    csv += fmt::format(
        "{},{}\n", format_timestamp(counts.start + counts.interval_s * static_cast<double>(slot)),
        count ? fmt::to_string(*count) : "");
  }
  return csv;
}

}  // namespace edgewise
