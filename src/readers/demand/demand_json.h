#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/json.h"
#include "readers/demand/demand_reading.h"

namespace edgewise {

// Series as monitoring systems give them. Each function throws ValueError.

struct LabelledSeries {
  std::map<std::string, std::string> labels;  // `__name__` is the metric's name
  std::vector<UnixTime> times;
  std::vector<std::optional<double>> values;  // none for NaN and the infinities

  std::string name() const;  // as Prometheus writes it
};

// The result of a range query or an instant one. A reply that reports an error is thrown.
std::vector<LabelledSeries> series_in_prometheus_reply(const Json& reply);

// Why the reply holds only a part of the data, in the server's words. Empty if it is whole.
std::string why_partial(const Json& reply);
std::string partial_history_note(const std::string& why);

DemandReading read_prometheus_series(const std::vector<LabelledSeries>& series,
                                     const DemandOptions& options);

// A reply of Prometheus, or of CloudWatch's get-metric-data or get-metric-statistics.
DemandReading read_demand_json(const Json& json, const DemandOptions& options);

}  // namespace edgewise
