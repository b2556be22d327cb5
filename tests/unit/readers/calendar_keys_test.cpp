#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "readers/site/site_file.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CalendarKeys : public testing::Test {
 protected:
  Scenario read(const std::string& keys) const {
    return read_site_file(folder.write("site.yaml", R"(timezone: Europe/Berlin
servers: [{count: 4, cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W}}]
tenants:
  - {name: shop, demand: {rate: 1, duration: 2d}, service: {cpu_per_request: 40ms},
     pod: {cpu_request: 500m, memory: 128Mi}, slo: {latency: 500ms}}
)" + keys),
                          {}, replay_needs);
  }

  // As a plan stores it, which must read back as the same.
  std::string stored(const std::string& schedule) const {
    const Site site = read("calendar: [{min_servers: all, " + schedule + "}]").site;
    const Json json = site_to_json(site);
    EXPECT_EQ(site_from_json(json, "plan.json").calendar, site.calendar);
    const Json& window = json["calendar"][0];
    std::string text;
    for (const Json& day : part_of(window, "days")) {
      text += day.get<std::string>() + ' ';
    }
    return text + text_of(window, {"from"}) + " to " + text_of(window, {"to"});
  }

  std::string error_of(const std::string& keys) const {
    try {
      read(keys);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  ScratchFolder folder;
};

TEST_F(CalendarKeys, TakeDaysAndTimesAsPeopleTypeThem) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"days: tue, from: 22:00, to: 02:00", "tue 22:00 to 02:00"},
      {"days: [Tuesdays], from: 10pm, to: '2:00 AM'", "tue 22:00 to 02:00"},
      {"days: Tues., from: 22, to: 02:00:00", "tue 22:00 to 02:00"},
      {"days: 'Sat, Sun'", "sat sun 00:00 to 00:00"},
      {"days: weekends, from: 0:00, to: 24:00", "sat sun 00:00 to 00:00"},
      {"days: [Fri \u2013 Mon, wed], from: 12am, to: 12pm", "mon wed fri sat sun 00:00 to 12:00"},
      {"days: monday to wednesday, from: 7:30, to: 9:15", "mon tue wed 07:30 to 09:15"},
      {"days: daily, from: 08:00, to: 18:00", "08:00 to 18:00"},
      {"from: 2026-11-27 06:00, to: 2026-11-27T18:00Z",
       "2026-11-27T05:00:00Z to 2026-11-27T18:00:00Z"},
      {"from: 2026-10-25, to: 2026-10-25", "2026-10-24T22:00:00Z to 2026-10-25T23:00:00Z"},
      {"from: 27.11.2026, to: 2026-11-30 24:00", "2026-11-26T23:00:00Z to 2026-11-30T23:00:00Z"},
      {"from: 27 Nov 2026, to: 2026-11-30 00:00", "2026-11-26T23:00:00Z to 2026-11-29T23:00:00Z"}};
  for (const auto& [typed, meant] : cases) {
    EXPECT_EQ(stored(typed), meant) << typed;
  }
  EXPECT_THAT(read("calendar: []").site.calendar, testing::IsEmpty());
  EXPECT_THAT(read("calendar:").site.calendar, testing::IsEmpty());
}

TEST_F(CalendarKeys, SayHowToMendAWindow) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"from: 1320, to: 02:00", "calendar.sale.from: '1320': write a time with its colon"},
      {"from: 22:00-02:00, to: 02:00", "such as 22:00"},
      {"from: 22:00 UTC, to: 02:00", "on the site's clock"},
      {"from: 25:00, to: 02:00", "such as 22:00"},
      {"from: 24:00, to: 02:00", "write 00:00"},
      {"days: tue, from: 22:00", "calendar.sale.to: missing"},
      {"days: t", "write days such as"},
      {"days: 2", "write days such as"},
      {"from: 2026-02-30, to: 2026-03-02", "a date that exists"},
      {"from: 03/04/2026, to: 2026-05-02", "day or month first"},
      {"from: 2026-03-29 02:30, to: 2026-05-02", "add the offset"},
      {"from: 2026-11-27, to: 2026-11-26", "not after `from`"},
      {"from: 2026-11-27 22:00, to: 02:00", "only one of"},
      {"days: fri, from: 2026-11-27, to: 2026-11-30", "remove `days`"}};
  for (const auto& [typed, remedy] : cases) {
    EXPECT_THAT(error_of("calendar: [{name: sale, min_servers: 3, " + typed + "}]"),
                testing::AllOf(HasSubstr(remedy), testing::Not(HasSubstr("\n"))))
        << typed;
  }
  EXPECT_THAT(error_of("calendar: [{days: sun, min_servers: 5}]"), HasSubstr("1 to 4, or all"));
  EXPECT_THAT(error_of("calendar: [{days: sun}]"), HasSubstr("min_servers: missing"));
}

TEST_F(CalendarKeys, WarnOfAWindowThatCanChangeNothing) {
  EXPECT_THAT(read(R"(calendar:
  - {name: sale, from: 2016-11-27, to: 2016-11-30, min_servers: All}
  - {from: 2024-01-02, to: 2024-01-02, min_servers: 3}
  - {days: sun, min_servers: 1})")
                  .warnings,
              ElementsAre(HasSubstr("calendar.sale ended at 2016-11-30T23:00:00Z"),
                          HasSubstr("calendar.3 changes nothing")));
}

TEST_F(CalendarKeys, TakeATariffByTheHourOrByWindows) {
  const Site site = read(R"(
co2_per_kwh: [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23]
price_per_kwh: {default: 0.2, windows: [{days: weekdays, from: 07:00, to: 21:00, value: 0.3}]})")
                        .site;
  constexpr UnixTime monday_at_0659 = 1'704'088'740;  // 2024-01-01, in Berlin
  EXPECT_THAT(site.co2_g_per_kwh->by_minute(site.timezone, monday_at_0659, 2), ElementsAre(6, 7));
  EXPECT_THAT(site.price_per_kwh->by_minute(site.timezone, monday_at_0659, 2),
              ElementsAre(0.2, 0.3));
  const Site again = site_from_json(site_to_json(site), "plan.json");
  EXPECT_EQ(again.price_per_kwh, site.price_per_kwh);
  EXPECT_EQ(again.co2_g_per_kwh, site.co2_g_per_kwh);

  EXPECT_THAT(error_of("price_per_kwh: [0.2, 0.3]"), HasSubstr("a list has 24 numbers"));
  EXPECT_THAT(error_of("price_per_kwh: {windows: [{days: sun, value: 1}]}"),
              HasSubstr("price_per_kwh.default: missing"));
}

}  // namespace
}  // namespace edgewise
