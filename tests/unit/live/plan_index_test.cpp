#include "live/plans/plan_index.h"

#include <gmock/gmock.h>

#include "live/plans/gzip.h"
#include "model/errors.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

int add_kept_plan(PlanIndex& index) {
  const int number = ++index.last_number;
  index.plans.push_back({.number = number, .checksum = std::to_string(number)});
  return number;
}

PlanIndex index_after_takeovers(int count) {
  PlanIndex index{.given = "1"};
  for (int made = 0; made < count; ++made) {
    index.make_running(add_kept_plan(index), "better");
    index.forget_the_oldest();
  }
  return index;
}

TEST(PlanIndex, WhatIsStoredIsReadBack) {
  PlanIndex index = index_after_takeovers(2);
  index.make_waiting(add_kept_plan(index), "it changes a pod", true);
  index.renewal = {"host", 1'700'000'000, 1'700'000'120, "no data"};
  const std::string text = plan_index_text(index);
  const PlanIndex read = plan_index_from_text(text);
  EXPECT_EQ(plan_index_text(read), text);
  EXPECT_EQ(read.running_checksum(), "2");
  EXPECT_EQ(read.previous(), 1);
}

TEST(PlanIndex, OneThatIsDamagedOrLaterIsRefused) {
  PlanIndex dangling = index_after_takeovers(1);
  dangling.running = 9;
  for (const std::string& text :
       {std::string(), std::string("[]"), std::string(R"({"version":2})"),
        std::string(R"({"version":1,"given":3})"), plan_index_text(dangling)}) {
    EXPECT_THROW(plan_index_from_text(text), ValueError) << text;
  }
}

TEST(PlanIndex, WeeksOfWaitingPlansDoNotPushOutTheWayBack) {
  PlanIndex index = index_after_takeovers(3);
  for (int week = 0; week < 20; ++week) {
    index.make_waiting(add_kept_plan(index), "no better", false);
    index.forget_the_oldest();
  }
  EXPECT_EQ(index.plans.size(), 6);
  for (const int number : {1, 2, 3, 23}) {
    EXPECT_NE(index.find(number), nullptr) << number;
  }
}

TEST(PlanIndex, EachRollbackGoesFurtherBackAndHoldsUntilAPlanIsApplied) {
  PlanIndex index = index_after_takeovers(3);
  index.go_back_to(index.previous());
  index.go_back_to(index.previous());
  EXPECT_EQ(index.running, 1);
  EXPECT_EQ(index.previous(), 0);
  EXPECT_TRUE(index.is_held);
  index.make_running(3, "applied");
  EXPECT_FALSE(index.is_held);
}

TEST(PlanIndex, OnlyAnotherGivenPlanDisplacesARenewedOne) {
  PlanIndex index = index_after_takeovers(2);
  index.descend_from("1");
  EXPECT_EQ(index.running_checksum(), "2");
  index.descend_from("other");
  EXPECT_EQ(index.running_checksum(), "other");
  EXPECT_EQ(index.previous(), 2);
}

TEST(PlanIndex, ThePlanThatRunsKeepsItsPlaceWhenItIsGiven) {
  PlanIndex index = index_after_takeovers(3);
  index.descend_from("3");
  EXPECT_EQ(index.running, 3);
  EXPECT_EQ(index.previous(), 2);
}

TEST(PlanIndex, DaysThatHaveJudgedAPlanStayUsedUnderAnotherGivenPlan) {
  PlanIndex index{.given = "one", .judged_until = 1000};
  index.descend_from("other");
  EXPECT_EQ(index.judged_until, 1000);
}

TEST(PlanIndex, AReplanThatFallsSilentIsAProblem) {
  const PlanIndex index{.renewal = {.id = "host", .started = 100, .alive_until = 220}};
  EXPECT_THAT(problems_in(index, {}, 200), IsEmpty());
  EXPECT_THAT(problems_in(index, {}, 221),
              ElementsAre(Field(&JournalEntry::code, "RenewalFailed")));
}

TEST(PackedPlan, OneThatIsCutShortOrTooLargeIsRefused) {
  const std::string text(5000, 'x');
  const std::string bytes = gzipped(text);
  EXPECT_EQ(gunzipped(bytes, text.size()), text);
  EXPECT_THROW(gunzipped(bytes, text.size() - 1), ValueError);
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_THROW(gunzipped(bytes.substr(0, length), text.size()), ValueError) << length;
  }
}

}  // namespace
}  // namespace edgewise
