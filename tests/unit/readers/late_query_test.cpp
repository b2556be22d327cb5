#include "readers/site/late_query.h"

#include <gmock/gmock.h>

namespace edgewise {
namespace {

std::string late_fault_at(Seconds latency_s, const char* query) {
  return fault_of_late_query({.slo = {.latency_s = latency_s}, .queries = {.late = query}});
}

TEST(LateQueries, MustCountByAnEdgeNoLaterThanTheSlo) {
  const char* in_seconds = R"x(rate(took_seconds_bucket{app="a",le=~"1([.]0)?"}[2m]))x";
  EXPECT_EQ(late_fault_at(1, in_seconds), "");
  EXPECT_EQ(late_fault_at(2, in_seconds), "");
  EXPECT_THAT(late_fault_at(0.8, in_seconds), testing::HasSubstr("slower than 1s"));

  const char* in_milliseconds = R"(took_ms_bucket{le="250"})";
  EXPECT_EQ(late_fault_at(0.25, in_milliseconds), "");
  EXPECT_THAT(late_fault_at(0.2, in_milliseconds), testing::HasSubstr("slower than 250ms"));
}

TEST(LateQueries, ThatNameNoEdgeAreTrusted) {
  for (const char* query : {"", R"(slow{role="9"})", R"(took_seconds_bucket{le="+Inf"})"}) {
    EXPECT_EQ(late_fault_at(0.1, query), "") << query;
  }
}

}  // namespace
}  // namespace edgewise
