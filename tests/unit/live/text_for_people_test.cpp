// The log and the status, as a terminal shows them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "live/runtime/log_text.h"
#include "live/runtime/status.h"
#include "live/status/status_text.h"

namespace edgewise {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(LogTexts, ShowADecisionOnlyWhereItHasChanged) {
  LogText log;
  Json decision = Json::parse(R"({"time": "T", "type": "decision",
    "tenants": {"shop": {"reason": "the rate", "want": {"min": 2, "max": 9}}},
    "power": {"reason": "it is spare", "drain": ["edge-3"]}})");
  EXPECT_EQ(log.lines_for(decision),
            "T  shop is to have 2 to 9 pods: the rate\nT  Servers: drain edge-3: it is spare\n");
  EXPECT_EQ(log.lines_for(decision), "");
  decision["tenants"]["shop"]["want"]["min"] = 9;
  EXPECT_EQ(log.lines_for(decision), "T  shop is to have a count of 9: the rate\n");
}

TEST(LogTexts, KeepAHooksWordsFromSteeringTheTerminal) {
  const Json problem = {{"time", "T"},    {"type", "problem"}, {"code", "HookFailed"},
                        {"kind", "Node"}, {"name", "edge-3"},  {"message", "no\x1b[2J\nroute"}};
  EXPECT_EQ(LogText().lines_for(problem), "T  PROBLEM HookFailed edge-3: no [2J route\n");
}

class StatusTexts : public testing::Test {
 protected:
  std::string text() const {
    Json json = status_to_json(status);
    json["running"] = true;
    return status_text(json);
  }

  Status status{
      .role = "acting",
      .applies = "scale,power",
      .energy = {.seconds_run = 3 * day_s,
                 .saved = {12 * joules_per_kwh, 3.6, 4.8},
                 .has_price = true,
                 .has_co2 = true,
                 .currency = "EUR"},
      .would_save = Saving{5 * joules_per_kwh, 1.5, 2},
      .tenants = {{.name = "shop", .slo = {.latency_s = 1}, .requests = 2000, .late = 5}},
      .servers = {{"edge-1", "on", "it is paused", {WakeTest::Result::passed, 90}, true}}};
};

TEST_F(StatusTexts, AnswerForServersTenantsAndSavings) {
  EXPECT_THAT(text(),
              AllOf(ContainsRegex("edge-1 +on +passed, boots in 90s +it is paused"),
                    ContainsRegex("2,000 +99.75% .* met, 25% of its budget"),
                    HasSubstr("3.0 days, against every server on: 12.00 kWh, 3.60 EUR and 4.80 kg"),
                    HasSubstr("Nothing needs attention"), Not(HasSubstr("replay"))));
}

TEST_F(StatusTexts, CallAMissedSloToAttentionAndNoUnmeasuredOneMet) {
  status.tenants[0].late = 50;
  status.tenants.push_back({.name = "blind", .requests = 9, .counts_misses = false});
  EXPECT_THAT(text(), AllOf(HasSubstr("Needs attention:\n  shop has missed its SLO"),
                            ContainsRegex("blind .* not measured")));
}

TEST_F(StatusTexts, OfAWatcherTellWhatWouldHaveBeen) {
  status.applies.clear();
  EXPECT_THAT(text(), AllOf(HasSubstr("only watches"), ContainsRegex("edge-1 +on +would be off"),
                            HasSubstr("the same demand saves 5.00 kWh, 1.50 EUR")));
}

}  // namespace
}  // namespace edgewise
