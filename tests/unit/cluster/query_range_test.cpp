#include <gmock/gmock.h>

#include "cluster/prometheus/client.h"

namespace edgewise {
namespace {

// A sample at time t covers the step before t, so an hour is 120 samples of 30 s and not 121.
TEST(QueryRanges, CoverTheHistoryInWholeStepsThatHaveEnded) {
  for (const UnixTime end : {7200.0, 7229.9}) {
    const QueryRange range = range_before(end, hour_s, 30);
    EXPECT_EQ(range.first, 3630);
    EXPECT_EQ(range.last, 7200);
  }
}

TEST(QueryRanges, HaveOneStepIfTheHistoryIsShorterThanThat) {
  const QueryRange range = range_before(1000, 1, 300);
  EXPECT_EQ(range.first, 900);
  EXPECT_EQ(range.last, 900);
}

}  // namespace
}  // namespace edgewise
