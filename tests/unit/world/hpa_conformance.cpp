// Replays decisions recorded from the real controller: every *.jsonl in $EDGEWISE_HPA_CASES.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "world/kubernetes/hpa.h"

namespace edgewise {
namespace {

// A Kubernetes quantity in thousandths.
std::int64_t milli_units(const std::string& quantity) {
  const std::map<std::string, double> factors = {
      {"n", 1e-6},          {"u", 1e-3},         {"m", 1},    {"", 1e3},
      {"k", 1e6},           {"M", 1e9},          {"G", 1e12}, {"Ki", 0x1p10 * 1e3},
      {"Mi", 0x1p20 * 1e3}, {"Gi", 0x1p30 * 1e3}};
  std::size_t digits = 0;
  const double number = std::stod(quantity, &digits);
  return std::llround(number * factors.at(quantity.substr(digits)));
}

HpaMetric recorded_metric(const Json& json) {
  HpaMetric metric;
  const bool is_external = json.at("type") == "External";
  const Json& source = json.at(is_external ? "external" : "resource");
  if (is_external) {
    metric.source = HpaMetric::Source::external;
    metric.name = source.at("metric").at("name");
  } else if (source.at("name") == "memory") {
    metric.source = HpaMetric::Source::memory;
  }
  const Json& target = source.at("target");
  if (target.at("type") == "Utilization") {
    metric.target = target.at("averageUtilization");
  } else {
    const bool is_average = target.at("type") == "AverageValue";
    metric.kind = is_average ? HpaMetric::Kind::average_value : HpaMetric::Kind::value;
    metric.target = milli_units(target.at(is_average ? "averageValue" : "value"));
  }
  return metric;
}

HpaSpec recorded_spec(const Json& json) {
  HpaSpec spec{.min_replicas = json.at("minReplicas"),
               .max_replicas = json.at("maxReplicas"),
               .metrics = {}};
  for (const Json& metric : json.at("metrics")) {
    spec.metrics.push_back(recorded_metric(metric));
  }
  if (json.contains("behavior")) {
    spec.behavior = behavior_from_json(json["behavior"]);
  }
  return spec;
}

// [phase, ready, deleting, start, transition, cpu_m, memory, sampled, window]
HpaPod recorded_pod(const Json& row) {
  const std::map<Json, HpaPod::Phase> phases = {{"Pending", HpaPod::Phase::pending},
                                                {"Failed", HpaPod::Phase::failed}};
  const std::map<Json, HpaPod::Ready> conditions = {{nullptr, HpaPod::Ready::absent},
                                                    {"True", HpaPod::Ready::yes},
                                                    {"False", HpaPod::Ready::no},
                                                    {"Unknown", HpaPod::Ready::unknown}};
  HpaPod pod{.phase = phases.contains(row[0]) ? phases.at(row[0]) : HpaPod::Phase::running,
             .ready = conditions.at(row[1]),
             .deleting = row[2] != 0,
             .ready_changed = row[4].is_null() ? 0 : row[4].get<double>()};
  if (!row[3].is_null()) {
    pod.start = row[3].get<double>();
  }
  if (!row[5].is_null()) {
    pod.sample = {.cpu = static_cast<std::int64_t>(std::ceil(row[5].get<double>())),
                  .memory = 1000 * row[6].get<std::int64_t>(),
                  .time = row[7],
                  .window_s = row[8]};
  }
  return pod;
}

Hpa::Outcome reconcile_recorded(Hpa& hpa, const HpaSpec& spec, const Json& requests,
                                const Json& line) {
  std::vector<HpaPod> pods;
  for (const Json& row : line.value("pods", Json::array())) {
    pods.push_back(recorded_pod(row));
  }
  std::map<std::string, std::int64_t> external;
  const Json answers = line.value("external", Json::object());
  for (const auto& answer : answers.items()) {
    if (!answer.value().is_null()) {
      external[answer.key()] = std::llround(1000 * answer.value().get<double>());
    }
  }
  return hpa.reconcile(spec, {.now = line.at("t"),
                              .replicas = line.at("replicas"),
                              .status_replicas = line.at("status_replicas"),
                              .cpu_request = requests.at("cpu_m"),
                              .memory_request = 1000 * requests.at("memory").get<std::int64_t>(),
                              .pods = pods,
                              .external = &external});
}

int check_recorded_case(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string text;
  std::getline(file, text);
  const Json header = Json::parse(text);
  Hpa hpa;
  HpaSpec spec;
  int decisions = 0;
  while (std::getline(file, text)) {
    const Json line = Json::parse(text);
    SCOPED_TRACE(path.filename().string() + " at t = " + line.at("t").dump());
    if (line.contains("spec")) {
      spec = recorded_spec(line["spec"]);
    }
    const Hpa::Outcome outcome = reconcile_recorded(hpa, spec, header.at("requests"), line);
    EXPECT_EQ(outcome.proposal ? Json(*outcome.proposal) : Json(), line.at("proposal"));
    EXPECT_EQ(outcome.desired, line.at("desired").get<int>());
    ++decisions;
  }
  return decisions;
}

TEST(HpaConformance, MatchesEveryRecordedDecision) {
  const char* given = std::getenv("EDGEWISE_HPA_CASES");
  const std::filesystem::path folder = given ? given : EDGEWISE_SOURCE_DIR "/tests/data/hpa";
  int decisions = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".jsonl") {
      decisions += check_recorded_case(entry.path());
    }
  }
  std::cout << decisions << " decisions compared\n";
  EXPECT_GT(decisions, 0) << "no case in " << folder;
}

}  // namespace
}  // namespace edgewise
