#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/errors.h"
#include "readers/demand/demand_file.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

constexpr UnixTime nine_on_january_13 = 1'736'758'800;  // 2025-01-13T09:00:00Z

Series read_export(const std::string& text, const DemandOptions& options = {}) {
  const ScratchFolder folder;
  return read_demand(folder.write("export.csv", text), options).counts;
}

std::string two_minutes(const std::string& header, const std::string& cell) {
  return fmt::format("{0}\n2025-01-13 09:00:00,{1}\n2025-01-13 09:01:00,{1}\n", header, cell);
}

auto is_refused_with(const std::string& words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

TEST(DemandUnits, EachSpellingOf1200RequestsAMinuteReadsAlike) {
  const std::vector<std::pair<std::string, std::string>> spellings = {
      {"web", "1200 ops/m"},
      {"web", "1.2K ops/m"},
      {"web", "20 ops"},
      {"web", "20 ops/s"},
      {"web", "20 TPS"},
      {"web", "1200 c/m"},
      {"web", "1200 req/min"},
      {"web", "1200 reqpm"},
      {"web", "6000 req/5m"},
      {"web", "72 k/h"},
      {"web", "0.02 kreq/s"},
      {"web", "20000 mreq/s"},
      {"web", "1.728 Mio. req/day"},
      {"requests", "1.2 Tsd."},
      {"requests", "1.2k"},
      {"ops/m", "1200"},
      {"Anfragen pro Stunde", "72000"},
      {"Requests per 5 minutes", "6000"},
      {"Requests per hour", "72000 requests"},
      {"Requests per minute (thousands)", "1.2"},
      {"sum(increase(http_requests_total[5m]))", "6000"},
      {"sum(increase(x{path=a/s}[1h30m]))", "108000"},
      {"increase(x[30s])", "600"},
      {"increase(x[5m]) / 5", "1200"},
      {"job:requests:increase10m", "12000"},
      {"sum(rate(x{job=a}[5m]))", "20"},
      {"sum(rate(x{job=a}[5m])) * 60", "1200"},
      {"sum(rate(x[5m]))  * 60 * 60", "72000"},
      {"rate(x[5m])*300", "6000"},
      {"checkout-rps", "20"},
      {"Requests ('000)", "1.2"},
      {"Requests (last 5 minutes)", "6000"},
      {"rate(http_request_duration_seconds_count[5m])", "20000m"},
      {"job:http_requests_total:rate5m", "20"},
      {"increase(x[$__interval])", "1200"},
      {"sum:hits.as_count()", "1200"},
      {"Sum,Unit", "20,Count/Second"},
      {"query,value", "sum:hits.as_rate(),20"},
      {"kreq/s", "0.02 kreq/s"},
      {"Requests (thousands)", "1.2"},
      {"Requests (thousands)", "1.2 K"},
      {"req/min (x100)", "12"},
      {"req/s (k-prod)", "20"},
      {"million-app req/s", "20"},
      {"requests", "0.0012 millions"},
      {"3600*irate(x[2m])", "72000"}};
  for (const auto& [heading, cell] : spellings) {
    SCOPED_TRACE(fmt::format("{}: {}", heading, cell));
    EXPECT_NEAR(read_export(two_minutes("Time," + heading, cell)).values[0].value_or(0), 1200,
                1e-6);
  }
}

TEST(DemandUnits, WhatIsNotUnderstoodIsRefused) {
  for (const char* cell :
       {"120 Treffer", "120 Klicks", "120 Gets", "120 kB/s", "120 req/Woche", "120 ms"}) {
    EXPECT_THAT([&] { read_export(two_minutes("Time,requests", cell)); },
                is_refused_with(" is in '"))
        << cell;
  }
  EXPECT_THAT(
      [] { read_export(two_minutes("Time,web", "120 req/Woche"), {.unit = DemandUnit::rate}); },
      is_refused_with("period"));
  EXPECT_THAT(
      [] {
        read_export(two_minutes("Time,increase(x[$__rate_interval])", "1"),
                    {.unit = DemandUnit::count});
      },
      is_refused_with("window"));
}

TEST(DemandUnits, NamesAndQueriesThatOnlyLookLikeRatesAreQuestions) {
  for (const char* heading :
       {"ops-portal", "dev-ops", "rpm-repo", "/d/home", "rate(a[5m]) / rate(b[5m])",
        "rate(x[5m]) * 1e3", "rate(container_cpu_usage_seconds_total[5m])",
        "histogram_quantile(rate(x_bucket[5m]))", "rate(a[5m])*60 + rate(b[5m])*60",
        "rate(node_network_receive_bytes_total[5m])"}) {
    EXPECT_THAT([&] { read_export(two_minutes(std::string("Time,") + heading, "2")); },
                is_refused_with("`unit`"))
        << heading;
  }
  EXPECT_EQ(read_export(two_minutes("Time,rpm-repo", "2"), {.unit = DemandUnit::rate}).values[0],
            120);
}

TEST(DemandUnits, AZoneInTheHeadingIsFollowedOrAskedAbout) {
  const std::vector<std::tuple<std::string, std::string, double>> hours_east = {
      {"Time (America/New_York)", "UTC", -5},
      {"Time [Asia/Tokyo]", "Europe/Berlin", 9},
      {"Time (+05:30)", "UTC", 5.5},
      {"Time (UTC−8)", "UTC", -8},
      {"Time (GMT+5.5)", "UTC", 5.5},
      {"Time (PST)", "America/Vancouver", -8},
      {"timestamp_cet", "Europe/Paris", 1},
      {"Time (CST)", "Asia/Shanghai", 8},
      {"Time +02:00", "UTC", 2},
      {"Time (Tokyo)", "Europe/Berlin", 9},
      {"Time (New York)", "UTC", -5},
      {"Date et heure", "Europe/Paris", 1},
      {"Time (interval start)", "UTC", 0},
      {"Zeit (TT.MM.JJJJ)", "UTC", 0},
      {"Time WIB", "Asia/Jakarta", 7},
      {"Time (yyyy-mm-dd hh:mm)", "UTC", 0}};
  for (const auto& [heading, zone, hours] : hours_east) {
    EXPECT_EQ(
        read_export(two_minutes(heading + ",requests", "1"), {.notation = {.zone = zone}}).start,
        nine_on_january_13 - hours * hour_s)
        << heading;
  }
  for (const char* heading :
       {"Time (PST)", "Time EST", "timestamp_ist", "Time (ICT)", "Time (Pacific Time)"}) {
    EXPECT_THAT(
        [&] {
          read_export(two_minutes(std::string(heading) + ",requests", "1"),
                      {.notation = {.zone = "Europe/Berlin"}});
        },
        is_refused_with("`timezone`"))
        << heading;
  }
}

TEST(DemandUnits, AZoneMayStandInATitleOrInAColumn) {
  for (const std::string& text : {two_minutes("Time zone: America/New_York\nTime,requests", "1"),
                                  two_minutes("Timezone,America/New_York\nTime,requests", "1"),
                                  two_minutes("Time,Timezone,requests", "America/New_York,1")}) {
    EXPECT_EQ(read_export(text).start, nine_on_january_13 + 5 * hour_s) << text;
  }
}

TEST(DemandUnits, ASpoiltFirstCellIsNamedByItsLine) {
  EXPECT_THAT([] { read_export("Time,web rps\n0,#REF!\n60,2\n120,3\n"); },
              is_refused_with(":2: web rps: '#REF!'"));
}

TEST(DemandUnits, ASumCountsEachRequestOnce) {
  const DemandOptions all{.column = "*", .unit = DemandUnit::count};
  for (const auto& [header, cells] :
       std::vector<std::pair<std::string, std::string>>{{"Time,All,a,b", "300,100,200"},
                                                        {"Time,a,Total requests,b", "100,301,200"},
                                                        {"Time,a,Grand Total", "300,300"},
                                                        {"Time,a,b,All requests", "100,200,301"},
                                                        {"Time,Overall traffic,a,b", "299,100,200"},
                                                        {"Time,a total,b total", "100,200"},
                                                        {"Time,a,b,never", "100,200,"}}) {
    EXPECT_THAT(read_export(two_minutes(header, cells), all).values, testing::ElementsAre(300, 300))
        << header;
  }
  EXPECT_THAT(
      read_export("Series,Time,Value\na,0,1\na,60,1\na,120,1\nb,0,5\nb,120,5\n", all).values,
      testing::ElementsAre(6, 1, 6));
}

TEST(DemandUnits, TheLastRowsOfALongTableSettleItsNotationAndAreNamedByLine) {
  constexpr int rows = 40'000;
  std::string text = "Time;requests\n";
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("{};1.500{:20}\n", 60 * row, "");
  }
  const Series series = read_export(text + fmt::format("\n{};0,5\n", 60 * rows));
  EXPECT_EQ(series.values.front(), 1500);
  EXPECT_EQ(series.values.back(), 0.5);
  EXPECT_THAT([&] { read_export(text + "\n60;0,5\n"); },
              is_refused_with(":40003: Time: an earlier row"));
}

}  // namespace
}  // namespace edgewise
