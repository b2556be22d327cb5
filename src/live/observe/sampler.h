#pragma once

#include <map>
#include <span>

#include "cluster/prometheus/client.h"
#include "model/site.h"

namespace edgewise {

// What Prometheus says of a tenant now. The first three are in requests a second.
struct TenantRates {
  double arrivals = 0;
  double lost = 0;
  double late = 0;
  std::optional<Seconds> mean_latency_s;
  std::string fault;  // if it is not empty, there is no data
  // The only fault is that the query for arrivals, answered in whole, matched nothing.
  bool has_no_series = false;
};

class Sampler {
 public:
  explicit Sampler(const std::optional<PrometheusSettings>& settings);

  // For each tenant; nothing for one that has no query for its arrivals.
  std::vector<std::optional<TenantRates>> read(const std::vector<Tenant>& tenants, UnixTime now);
  // For each server. Throws ValueError or std::runtime_error if there is no whole answer.
  std::vector<std::optional<Watts>> read_watts(const Site& site, UnixTime now);
  std::int64_t calls() const { return calls_; }

 private:
  struct Answer {
    std::optional<double> value;
    std::string fault;  // none for a query that matched nothing
    bool is_partial = false;
  };
  using Answers = std::map<std::string, Answer>;  // by query

  static void add_series(const LabelledSeries& series, Answer& answer);
  static void note_if_partial(const std::string& why, Answer& answer);
  static TenantRates rates_of(const TenantQueries& queries, Answers& answers);
  void ask_all(Answers& answers, UnixTime now);
  void ask_one(Answers::value_type& query, UnixTime now);
  void ask_together(std::span<Answers::value_type* const> queries, UnixTime now);

  std::optional<Prometheus> prometheus_;
  std::int64_t calls_ = 0;
};

}  // namespace edgewise
