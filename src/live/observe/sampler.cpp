#include "live/observe/sampler.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/prometheus/node_series.h"

namespace edgewise {
namespace {

// A few queries are sent as they were written, which is easiest to follow in a server's log.
constexpr std::size_t most_asked_singly = 40;
constexpr std::size_t batch_size = 100;
constexpr const char* batch_label = "edgewise_query";

}  // namespace

Sampler::Sampler(const std::optional<PrometheusSettings>& settings) {
  if (settings) {
    prometheus_.emplace(*settings);
  }
}

void Sampler::add_series(const LabelledSeries& series, Answer& answer) {
  // Two rates that should cancel may differ by a rounding error.
  constexpr double least = -1e-6;
  if (series.values.empty() || series.values.back().value_or(-1) < least) {
    answer.fault = "it gives NaN, an infinity or a negative number";
  } else {
    answer.value = answer.value.value_or(0) + std::max(0.0, *series.values.back());
  }
}

void Sampler::note_if_partial(const std::string& why, Answer& answer) {
  if (!why.empty()) {
    answer.fault = "the answer is partial: " + why;
    answer.is_partial = true;
  }
}

void Sampler::ask_one(Answers::value_type& query, UnixTime now) {
  try {
    ++calls_;
    for (const LabelledSeries& series : prometheus_->instant(query.first, now)) {
      add_series(series, query.second);
    }
    note_if_partial(prometheus_->take_why_partial(), query.second);
  } catch (const ValueError& error) {
    query.second.fault = error.what();
  }
}

void Sampler::ask_together(std::span<Answers::value_type* const> queries, UnixTime now) {
  std::vector<std::string> parts;
  for (const Answers::value_type* query : queries) {
    // The newline ends any PromQL comment in the user's query.
    parts.push_back(fmt::format(R"(label_replace(sum({}{}), "{}", "{}", "", ""))", query->first,
                                '\n', batch_label, parts.size()));
  }
  try {
    ++calls_;
    auto all = prometheus_->instant(fmt::format("{}", fmt::join(parts, " or ")), now);
    const std::string why = prometheus_->take_why_partial();
    for (LabelledSeries& series : all) {
      if (const std::size_t at = parse_integer(series.labels[batch_label]); at < queries.size()) {
        add_series(series, queries[at]->second);
      }
    }
    // A warning does not say which query it is about.
    for (Answers::value_type* query : queries) {
      note_if_partial(why, query->second);
    }
  } catch (const ValueError&) {
    // One faulty query must not blind the other tenants.
    for (Answers::value_type* query : queries) {
      query->second = {};
      ask_one(*query, now);
    }
  }
}

void Sampler::ask_all(Answers& answers, UnixTime now) {
  std::vector<Answers::value_type*> queries;
  for (Answers::value_type& query : answers) {
    queries.push_back(&query);
  }
  try {
    for (std::span left(queries); !left.empty();) {
      const std::size_t count =
          queries.size() <= most_asked_singly ? 1 : std::min(batch_size, left.size());
      if (count == 1) {
        ask_one(*left.front(), now);
      } else {
        ask_together(left.first(count), now);
      }
      left = left.subspan(count);
    }
  } catch (const std::runtime_error& error) {
    for (auto& [query, answer] : answers) {
      answer.fault = error.what();
    }
  }
}

TenantRates Sampler::rates_of(const TenantQueries& queries, Answers& answers) {
  // A counter of errors that never fired has no series, and an idle tenant has no latency.
  const Answer& latency = answers[queries.latency];
  TenantRates rates{.arrivals = answers[queries.arrivals].value.value_or(0),
                    .lost = answers[queries.lost].value.value_or(0),
                    .late = answers[queries.late].value.value_or(0),
                    .mean_latency_s = latency.value,
                    .fault = latency.is_partial ? "queries.latency: " + latency.fault : ""};
  for (const auto& [key, query] : {std::pair{"late", &queries.late},
                                   {"lost", &queries.lost},
                                   {"arrivals", &queries.arrivals}}) {
    if (const std::string& fault = answers[*query].fault; !fault.empty()) {
      rates.fault = fmt::format("queries.{}: {}", key, fault);
    }
  }
  if (rates.fault.empty() && !answers[queries.arrivals].value) {
    rates.fault = "queries.arrivals: it is empty";
    rates.has_no_series = true;
  }
  return rates;
}

std::vector<std::optional<TenantRates>> Sampler::read(const std::vector<Tenant>& tenants,
                                                      UnixTime now) {
  std::vector<std::optional<TenantRates>> all(tenants.size());
  if (!prometheus_) {
    return all;
  }
  Answers answers;
  for (const Tenant& tenant : tenants) {
    const auto& [arrivals, lost, late, latency] = tenant.queries;
    if (!arrivals.empty()) {
      answers.insert({{arrivals, {}}, {lost, {}}, {late, {}}, {latency, {}}});
    }
  }
  answers.erase("");
  ask_all(answers, now);

  for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    if (const TenantQueries& queries = tenants[tenant].queries; !queries.arrivals.empty()) {
      all[tenant] = rates_of(queries, answers);
    }
  }
  return all;
}

std::vector<std::optional<Watts>> Sampler::read_watts(const Site& site, UnixTime now) {
  if (!prometheus_) {
    throw std::runtime_error("no Prometheus is known; give --prometheus URL");
  }
  ++calls_;
  const std::vector<LabelledSeries> all = prometheus_->instant(site.power_query, now);
  if (const std::string why = prometheus_->take_why_partial(); !why.empty()) {
    throw std::runtime_error("the answer is partial: " + why);
  }
  std::vector<std::optional<Watts>> watts;
  for (const Server& server : site.servers) {
    const LabelledSeries* series = series_of_node(all, server.name);
    const bool is_read =
        series != nullptr && !series->values.empty() && series->values.back().value_or(-1) >= 0;
    watts.push_back(is_read ? series->values.back() : std::nullopt);
  }
  return watts;
}

}  // namespace edgewise
