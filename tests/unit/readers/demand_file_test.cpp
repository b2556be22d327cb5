#include "readers/demand/demand_file.h"

#include <gmock/gmock.h>

#include "model/errors.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr UnixTime march_25 = 1'711'324'800;  // 2024-03-25T00:00:00Z

Series read_csv(const std::string& text, const std::string& zone = "UTC") {
  const ScratchFolder folder;
  return read_demand_file(folder.write("demand.csv", text), {.notation = {.zone = zone}});
}

std::string csv_error(const std::string& text, const std::string& zone = "UTC") {
  try {
    read_csv(text, zone);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

DemandReading read_with(const std::string& text, const DemandOptions& options = {}) {
  const ScratchFolder folder;
  return read_demand(folder.write("export", text), options);
}

struct Export {
  std::string text;
  DemandOptions options;
};

TEST(DemandFile, EveryFormatGivesTheSameCounts) {
  const std::string log = R"( +0100] "GET /a HTTP/1.1" 200 5 "-" "Agent [x] (a; b) c")"
                          "\n";
  const std::vector<Export> exports = {
      {"sep=,\nTime,shop,mail\n1711324800000,0.05 req/s,1 req/s\n1711324860000,0.0166666667 "
       "req/s,\n",
       {.column = "shop"}},
      {"Time,Requests per hour\n2024-03-25 00:00,0.18 K\n2024-03-25 00:01,60\n"},
      {"Date,Time,requests\n25/03/2024,00:00,3\n25/03/2024,00:01,1\n"},
      {"Series;Time;Value\nmail;1711324800;9\nshop;1711324800;3\nshop;1711324860;1\n",
       {.column = "Shop"}},
      {"time,pod,hits\n1711324800,a,2\n1711324800,b,1\n1711324860,a,1\n1711324860,b,0\n",
       {.column = "*"}},
      {"time,http_requests_total\n1711324800,40\n1711324860,43\n1711324920,1\n"},
      {"Id,m1\nStatusCode,Complete\nLabel,RequestCount\n2024/03/25 00:00:00,3\n2024/03/25 "
       "00:01:00,1\n"},
      {"timestamp,requests\n1711324800,1\n1711324817,2\n1711324861,1\n", {.interval_s = 60}},
      {"timestamp,requests\n1711324800,3\n1711324860.3,1\n"},
      {"timestamp,requests\n1711324800,2\n1711324830,1\n1711324860,0.5\n1711324890,\n",
       {.interval_s = 60}},
      {R"({"Label": "RequestCount", "Datapoints": [{"Timestamp": "2024-03-25T00:01:00+00:00", "Sum": 1},
           {"Timestamp": "2024-03-25T00:00:00Z", "Sum": 3}]})"},
      {R"({"MetricDataResults": [{"Label": "RequestCount", "Values": [1, 3],
           "Timestamps": ["2024-03-25T00:01:00Z", "2024-03-25T00:00:00Z"]}]})"},
      {R"({"data": {"result": [{"metric": {"app": "shop"}, "values": [[1711324860, "0.05"], [1711324920, "0.0166666667"]]},
           {"metric": {"app": "shop2"}, "values": []}]}})",
       {.column = "shop", .unit = DemandUnit::rate}},
      {R"({"data": {"result": [
           {"metric": {"__name__": "a_total", "pod": "b"}, "values": [[1711324860, "9"], [1711324920, "1"]]},
           {"metric": {"__name__": "a_total", "pod": "a"}, "values": [[1711324800, "5"], [1711324860, "8"]]}]}})",
       {.column = "*"}},
      {"when\n2024-03-25 00:01:59.9\n2024-03-25 00:00:00\n2024-03-25 00:00:00\n2024-03-25 "
       "00:00:59\n"},
      {"[::1] - - [25/Mar/2024:01:00:00" + log + "a - - [25/Mar/2024:01:00:59" + log +
       "nginx: reloading\n" + "a - - [25/Mar/2024:01:01:00" + log + "a - - [25/Mar/2024:01:00:58" +
       log},
      {"time,Caf\xe9,Bar\n1711324800,3,0\n1711324860,1,0\n",
       {.column = "Café", .unit = DemandUnit::count, .encoding = "windows-1252"}}};
  for (const auto& [text, options] : exports) {
    SCOPED_TRACE(text);
    const Series series = read_with(text, options).counts;
    EXPECT_EQ(std::tie(series.start, series.interval_s), std::tuple(march_25, 60));
    ASSERT_EQ(series.values.size(), 2);
    EXPECT_NEAR(series.values[0].value_or(-1), 3, 1e-6);
    EXPECT_NEAR(series.values[1].value_or(-1), 1, 1e-6);
  }
}

TEST(DemandFile, AzuresTracesAreReadByFunctionOrApp) {
  const std::string by_minute =
      "HashOwner,HashApp,HashFunction,Trigger,2.0,3E+00\no,app,f1,http,1,2\no,app,f2,timer,10,20\n";
  EXPECT_THAT(read_with(by_minute, {.column = "f2"}).counts.values, ElementsAre(10, 20));
  EXPECT_THAT(read_with(by_minute, {.column = "app"}).counts.values, ElementsAre(11, 22));
  EXPECT_THAT(csv_error(by_minute), HasSubstr("`column`"));
  const std::string by_end = "app,func,end_timestamp,duration\na,f,61,2\na,f,61,0.5\na,g,130,1\n";
  EXPECT_THAT(read_with(by_end).counts.values, ElementsAre(1, 1, 1));
  EXPECT_THAT(read_with(by_end, {.column = "f"}).counts.values, ElementsAre(1, 1));
}

TEST(DemandFile, UnevenRowsAreRequestsAndEvenOnesAreNot) {
  std::string uneven = "timestamp,tokens\n";
  std::string even = uneven;
  for (int row = 0; row < 15; ++row) {
    uneven.append(std::to_string(row * row)).append(",7\n");
    even.append(std::to_string(row * 60)).append(",7\n");
  }
  const DemandReading requests = read_with(uneven);
  EXPECT_THAT(requests.counts.values, ElementsAre(8, 3, 3, 1));
  EXPECT_THAT(requests.notes, ElementsAre(HasSubstr("one request")));
  EXPECT_THAT(csv_error(even), HasSubstr("`unit`"));
}

TEST(DemandFile, ACounterSharesItsIncreaseOverOneMissingSampleOnly) {
  constexpr auto gap = std::nullopt;
  EXPECT_THAT(read_with("time,a_total\n0,0\n10,1\n30,7\n60,50\n70,52\n").counts.values,
              ElementsAre(1, 3, 3, gap, gap, gap, 2));
}

TEST(DemandFile, ARepeatedHourIsSettledByTheRowsOrByItsKey) {
  const std::string start =
      "timestamp,requests\n2024-10-27 01:00,0\n2024-10-27 01:30,1\n2024-10-27 02:30,2\n";
  constexpr auto gap = std::nullopt;
  EXPECT_THAT(read_csv(start + "2024-10-27 02:00,3\n", "Europe/Berlin").values,
              ElementsAre(0, 1, gap, 2, 3));
  DemandOptions options;
  options.notation.zone = "Europe/Berlin";
  EXPECT_THAT([&] { read_with(start, options); },
              testing::ThrowsMessage<InputError>(HasSubstr("`repeated_hour`")));
  options.notation.repeated_hour = Occurrence::second;
  EXPECT_THAT(read_with(start, options).counts.values, ElementsAre(0, 1, gap, gap, gap, 2));
}

TEST(DemandFile, ALongFileLosesNoLineWhereItsRunsJoin) {
  constexpr int requests = 9000;
  const std::string padding(1000, 'x');
  std::string rows = "timestamp,path\r\n";
  std::string log;
  for (int request = 0; request < requests; ++request) {
    rows.append(std::to_string(request)).append(",é").append(padding).append("\r\n");
    log.append("a - - [25/Mar/2024:01:00:00 +0100] \"GET /").append(padding).append("\r");
  }
  const DemandOptions options{.unit = DemandUnit::request, .interval_s = day_s};
  EXPECT_THAT(read_with(rows, options).counts.values, ElementsAre(requests));
  EXPECT_THAT(read_with(log, options).counts.values, ElementsAre(requests));
}

TEST(DemandFile, ReadsTheSameHoweverItWasSaved) {
  std::string utf16 = "\xff\xfe";
  for (const char letter :
       std::string("timestamp\trequests\r\n1711324800\t1200\r\n1711324860\t7.5\r\n")) {
    utf16 += {letter, '\0'};
  }
  const std::vector<std::string> files = {
      "timestamp,requests\n2024-03-25T00:00:00Z,1200\n2024-03-25T00:01:00Z,7.5\n",
      "\xef\xbb\xbf\"Timestamp\",\"Requests\"\r\n\"2024-03-25 00:00\",\"1,200\"\r\n2024-03-25 "
      "00:01, 7.5",
      "sep=;\nTIMESTAMP;REQUESTS\n25.03.2024 00:00;1.200\n25.03.2024 00:01;7,5\n",
      "Caf\xe9 traffic,,\n,,\nrequests,timestamp,note\n7.5,3/25/2024 12:01 AM,x\n\n1200,3/25/24 "
      "0:00,\n",
      "# exported\rtime,count\r25/03/2024 01:00:00 +01:00,1.2e3\r25 Mar 2024 00:01:00 UTC,7.50\r",
      "timestamp,requests\n\"March 25, 2024\",1200\ntimestamp,requests\n2024/03/25 "
      "00:01:00.000,7.5\nTotal,1207.5\n",
      "1711324800000,1200\n1711324860000,7.5\n",
      "timestamp,requests\n202403250000,1200\n202403250001,7.5\n",
      "timestamp,requests\n20240325T000000Z,1200\n20240325000100,7.5\n",
      "Time (UTC+1),requests\n2024-03-25 01:00,1200\n2024-03-25 01:01,7.5\n",
      "Date,Time (GMT-03:30),requests\n2024-03-24,20:30,1200\n2024-03-24,20:31,7.5\n",
      "timestamp|requests\n45376|1 200\n45376.000694444|7.5\n",
      utf16};
  for (const std::string& text : files) {
    SCOPED_TRACE(text);
    const Series series = read_csv(text);
    EXPECT_EQ(series.start, march_25);
    EXPECT_EQ(series.interval_s, 60);
    EXPECT_THAT(series.values, ElementsAre(1200, 7.5));
  }
}

TEST(DemandFile, HoursMayStandApartFromTheirDatesOrBeJoinedToThem) {
  for (const char* text : {"date,hour,requests\n2024-03-25,0,5\n2024-03-25,1,9\n",
                           "date,hour,requests\n2024-03-25,0.0,5\n2024-03-25,1.0,9\n",
                           "Hour,Day,requests\n00,20240325,5\n01,20240325,9\n",
                           "dateHour,requests\n2024032500,5\n2024032501,9\n"}) {
    SCOPED_TRACE(text);
    const Series series = read_csv(text);
    EXPECT_EQ(std::tie(series.start, series.interval_s), std::tuple(march_25, hour_s));
    EXPECT_THAT(series.values, ElementsAre(5, 9));
  }
}

TEST(DemandFile, AHeadingGivesTheUnitOfElapsedTimeButNotOfUnixTime) {
  EXPECT_EQ(read_csv("minute,requests\n0,5\n1,9\n").interval_s, minute_s);
  EXPECT_EQ(read_csv("time_ms,requests\n0,5\n2000,9\n").interval_s, 2);
  EXPECT_EQ(read_csv("minute,requests\n1711324800,5\n1711324860,9\n").interval_s, minute_s);
  EXPECT_EQ(read_csv("time (5 min),requests\n0,5\n300,9\n").interval_s, 300);
  EXPECT_EQ(read_csv("date,requests\n45376,5\n45377,9\n").start, march_25);
  EXPECT_EQ(read_csv("date,requests\n20240325,5\n20240326,9\n").start, march_25);
}

TEST(DemandFile, AHeadingsZoneComesBeforeTheSites) {
  const std::string rows = "2024-03-25 00:00,5\n2024-03-25 00:01,9\n";
  EXPECT_EQ(read_csv("Time (UTC),requests\n" + rows, "America/New_York").start, march_25);
  EXPECT_EQ(read_csv("Time,requests\n" + rows, "America/New_York").start, march_25 + 4 * hour_s);
}

TEST(DemandFile, SaysWhenAnIntervalIsFinerThanTheFiles) {
  EXPECT_THAT(read_with("time,requests\n0,6\n120,2\n", {.interval_s = 60}).notes,
              ElementsAre(HasSubstr("spread evenly")));
}

TEST(DemandFile, MissingRowsAndEmptyCellsAreGapsNotZeros) {
  const Series series = read_csv("timestamp,requests\n0,\n10,5\n20,NaN\n30,0\n50,2\n60,\n");
  constexpr auto gap = std::nullopt;
  EXPECT_EQ(series.start, 0);
  EXPECT_THAT(series.values, ElementsAre(gap, 5, gap, 0, gap, 2, gap));
}

TEST(DemandFile, LocalTimesFollowTheClockChanges) {
  const std::string header = "timestamp,requests\n";
  const Series autumn = read_csv(
      header + "2024-10-27 01:00,1\n2024-10-27 02:00,2\n2024-10-27 02:00,3\n2024-10-27 03:00,4\n",
      "Europe/Berlin");
  EXPECT_THAT(autumn.values, ElementsAre(1, 2, 3, 4));
  const Series spring =
      read_csv(header + "2024-03-31 01:00,1\n2024-03-31 03:00,2\n", "Europe/Berlin");
  EXPECT_EQ(spring.start, march_25 + 6 * day_s);
  EXPECT_EQ(spring.interval_s, hour_s);
  EXPECT_THAT(csv_error(header + "2024-10-27 01:00,1\n2024-10-27 02:00,2\n", "Europe/Berlin"),
              AllOf(HasSubstr(":3:"), HasSubstr("twice")));
}

TEST(DemandFile, DaysThatRunOnSettleTheOrderOfDayAndMonth) {
  const Series series = read_csv("timestamp,requests\n04/03/2024 23:00,1\n04/04/2024 00:00,2\n");
  EXPECT_EQ(series.start, march_25 + 9 * day_s + 23 * hour_s);
}

TEST(DemandFile, AFaultOrAnAmbiguityIsNamedWithItsLine) {
  const std::string header = "timestamp,requests\n";
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {header + "0,1\n\n60,many\n", ":4: requests: 'many'", "not a number"},
      {header + "0,1\n60,-2\n", ":3: requests: '-2'", "negative"},
      {header + "0,1\n60,inf\n", ":3: requests: 'inf'", "not a number"},
      {header + "0,1\n60,1\n60,2\n", ":4: timestamp: '60'", "has the same time"},
      {header + "0,1\n60,1\n120,1\n145,1\n", ":5: timestamp: '145'", "interval of 1m"},
      {header + "2024-02-28,1\n2024-02-30,1\n", ":3: timestamp: '2024-02-30'", "not a time"},
      {header + "01/02/2024 00:00,1\n01/02/2024 00:01,1\n", ":2:", "day or month first"},
      {header + ",(count)\n2024-02-28,1\n", ":2: timestamp: ''", "remove the row"},
      {"date,hour,requests\n2024-03-25,23,1\n2024-03-25,25,1\n", "'2024-03-25 25'", "not a time"},
      {header + "0,1\n60,1,234\n", ":3:", "more cells"},
      {header + "0,1\n1,1\n2,1\n4000000000,1\n", ":5:", "limit"},
      {"timestamp;requests\n0;1.234\n60;5\n", ":2: requests: '1.234'", "ambiguous"},
      {"timestamp,load\n0,1\n60,1\n", "is 'load' a count", "`unit`"},
      {"timestamp,requests,note\n0,1,a\n60,1,\"b\n120,1,c\n", ":3:", "never closed"},
      {header + "0,1 req/s\n60,1 req/min\n", ":3: requests", "write them all alike"},
      {header + "0,1 ms\n60,2 ms\n", "'ms'", "no unit of demand"},
      {"timestamp,value\n0,1.5\n60,1\n", "is 'value' a count", "`unit`"},
      {R"({"data": {"result": []}})", "no series", "not the same as no demand"},
      {R"({"status": "error", "error": "bad step"})", "demand.csv", "bad step"},
      {header, "demand.csv", "at least two"},
      {"", "demand.csv", "empty"}};
  for (const auto& [text, place, remedy] : cases) {
    EXPECT_THAT(csv_error(text), AllOf(HasSubstr(place), HasSubstr(remedy)));
  }
}

}  // namespace
}  // namespace edgewise
