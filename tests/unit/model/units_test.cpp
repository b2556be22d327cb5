#include "model/units.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Units, DurationsReadAsInPrometheusWithFractions) {
  EXPECT_EQ(parse_duration("300ms"), 0.3);
  EXPECT_EQ(parse_duration("1h30m"), 5400);
  EXPECT_EQ(parse_duration("1.5d"), 129600);
  EXPECT_EQ(parse_duration("2w"), 1209600);
  EXPECT_EQ(parse_duration("500 ms"), 0.5);
  EXPECT_EQ(parse_duration("0"), 0);
  for (const char* text : {"", "500", "3min", "-1s", "ms", "1s2", "infs", "nans", "1e999s"}) {
    EXPECT_THROW(parse_duration(text), ValueError) << text;
  }
}

TEST(Units, QuantitiesReadAsInKubernetes) {
  EXPECT_EQ(parse_cpu("500m"), 500);
  EXPECT_EQ(parse_cpu("0.007"), 7);
  EXPECT_EQ(parse_cpu("010"), 10000);
  EXPECT_EQ(parse_cpu("1500001n"), 2);
  EXPECT_EQ(parse_memory("1.5Gi"), 1610612736);
  EXPECT_EQ(parse_memory("2e9"), 2000000000);
  EXPECT_EQ(parse_memory("128M"), 128000000);
  EXPECT_EQ(parse_power("0.3kW"), 300);
  for (const char* text : {"16GB", "1K", "-1Gi", "128m", "16"}) {
    EXPECT_THROW(parse_memory(text), ValueError) << text;
  }
}

TEST(Units, ABarePercentageIsNeverGuessed) {
  EXPECT_DOUBLE_EQ(parse_percent("0.1%"), 0.001);
  EXPECT_EQ(parse_share("0.99"), 0.99);
  EXPECT_THAT([] { parse_percent("0.1"); }, ThrowsMessage<ValueError>(HasSubstr("0.1% or 10%")));
  EXPECT_THROW(parse_share("99"), ValueError);
  EXPECT_THROW(parse_share("1"), ValueError);
}

RC_GTEST_PROP(Units, WhatIsWrittenReadsBack, ()) {
  const auto whole = *rc::gen::inRange<std::int64_t>(0, 100'000'000);
  RC_ASSERT(parse_cpu(format_cpu(whole)) == whole);
  RC_ASSERT(parse_memory(format_memory(whole << 16)) == whole << 16);
  const Seconds duration = static_cast<double>(whole) / 1e3;
  RC_ASSERT(parse_duration(format_duration(duration)) == duration);
}

TEST(Spelling, SuggestsOnlyAWordThatIsNear) {
  EXPECT_THAT(suggest("latancy", {"within", "latency"}), HasSubstr("did you mean 'latency'"));
  EXPECT_EQ(suggest("zzz", {"within", "latency"}), "the choices are within, latency");
}

TEST(Spelling, AnExcerptHoldsNoControlCodes) {
  EXPECT_EQ(excerpt("a\x1b[2J\nb"), "a [2J b");
  EXPECT_EQ(excerpt(std::string(79, 'x') + "é"), std::string(79, 'x') + "...");
}

}  // namespace
}  // namespace edgewise
