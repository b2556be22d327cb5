#include "formats/demand_file.h"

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
  return read_demand_file(folder.write("demand.csv", text), zone);
}

std::string csv_error(const std::string& text, const std::string& zone = "UTC") {
  try {
    read_csv(text, zone);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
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
      {header + "0,1\n60,1,234\n", ":3:", "more cells"},
      {header + "0,1\n1,1\n2,1\n4000000000,1\n", ":5:", "limit"},
      {"timestamp;requests\n0;1.234\n60;5\n", ":2: requests: '1.234'", "ambiguous"},
      {"timestamp,load\n0,1\n60,1\n", "is 'load' a count", "`unit`"},
      {header, "demand.csv", "at least two"},
      {"", "demand.csv", "empty"}};
  for (const auto& [text, place, remedy] : cases) {
    EXPECT_THAT(csv_error(text), AllOf(HasSubstr(place), HasSubstr(remedy)));
  }
}

}  // namespace
}  // namespace edgewise
