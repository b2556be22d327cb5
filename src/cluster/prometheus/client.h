#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cluster/http.h"
#include "readers/demand/demand_json.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

// The times from `first` to `last`, both included.
struct QueryRange {
  UnixTime first = 0;
  UnixTime last = 0;
  Seconds step_s = 0;
};

// The steps that end within `history_s` before `end`, on whole multiples of the step.
QueryRange range_before(UnixTime end, Seconds history_s, Seconds step_s);
UnixTime time_now();

// A fault in a query is a ValueError, and one in the address or the credentials an InputError. A
// server that fails or does not answer gives a std::runtime_error. No message holds a secret.
class Prometheus {
 public:
  explicit Prometheus(PrometheusSettings settings);

  // In as many requests as it takes. Steps without data are left out.
  std::vector<LabelledSeries> range(const std::string& query, const QueryRange& range);
  std::vector<LabelledSeries> instant(const std::string& query, UnixTime time);
  // Of a query that gives at most one series.
  std::optional<double> value(const std::string& query, UnixTime time);

  // The warning of the first partial answer since the last call. Empty if all were whole.
  std::string take_why_partial() { return std::exchange(why_partial_, ""); }

 private:
  std::vector<LabelledSeries> ask(const char* endpoint, const std::string& form);
  HttpResponse exchange(const HttpRequest& request);
  [[noreturn]] void refuse(const HttpRequest& request, const HttpResponse& response) const;

  PrometheusSettings settings_;
  std::string name_;  // for messages
  HttpClient http_;
  std::string why_partial_;
};

}  // namespace edgewise
