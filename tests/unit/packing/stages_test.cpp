// Quotas and overcommit, against values worked out apart from the program.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <numeric>

#include "packing/overcommit/study.h"
#include "packing/quota/study.h"

namespace edgewise::packing {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

QuotaModel late_fourth_slice() {
  QuotaModel model{
      .rules = {.total = 1000, .private_shares = {100, 100, 100, 100}, .threshold = 50, .cap = 250},
      .names = {"a", "b", "c", "d"},
      .period = 100};
  for (int tick = 0; tick < 100; ++tick) {
    model.asks.push_back({12, 10, 8, tick < 60 ? 1.0 : 10.0});
  }
  return model;
}

auto holdings_near(const std::vector<double>& values) {
  return Pointwise(DoubleNear(0.05), values);
}

TEST(Quota, EachRuleGivesItsCheckValues) {
  const std::vector<QuotaRun> runs = study_quota(late_fourth_slice());
  EXPECT_THAT(runs[0].held.back(), holdings_near({392, 320, 256, 32}));
  EXPECT_THAT(runs[1].held.back(), holdings_near({360, 300, 240, 100}));
  EXPECT_THAT(runs[2].held.back(), holdings_near({300.8, 292.8, 266.0, 140.4}));
  EXPECT_THAT(runs[3].held.back(), holdings_near({250, 250, 250, 250}));
  const std::vector<double>& halfway = runs[3].held[49];
  EXPECT_NEAR(1000 - std::accumulate(halfway.begin(), halfway.end(), 0.0), 206.4, 0.05);
}

TEST(Quota, TheFloorStaysFreeUntilThePeriodCloses) {
  const QuotaRules rules{.total = 100, .private_shares = {0, 0, 0}, .cap = 45, .floor = 70};
  std::vector<SliceAccount> slices(3);
  grant_requests(rules, std::vector<double>{130, 30, 10}, slices);
  EXPECT_EQ(slices[0].held + slices[1].held + slices[2].held, 100 - 70);
  // Unmet are 100, 30 and 10. The first is capped, and the others are met in full.
  close_period(rules, slices);
  EXPECT_THAT((std::vector{slices[0].held, slices[1].held, slices[2].held}),
              holdings_near({45, 30, 10}));
}

TEST(Quota, EachPeriodStartsAfresh) {
  QuotaModel model = late_fourth_slice();
  model.period = 50;
  const QuotaRun run = study_quota(model).back();
  EXPECT_THAT(run.held[50], ElementsAre(12, 10, 8, 1));
}

RC_GTEST_PROP(Quota, NobodyPassesALimitOrLosesAPrivateShare, ()) {
  const auto amount = [](int most) {
    return *rc::gen::resize(100, rc::gen::inRange(0, most)) * 1.0;
  };
  const QuotaRules rules{.total = 100,
                         .private_shares = {amount(30), amount(30), amount(30)},
                         .threshold = amount(40),
                         .cap = amount(100),
                         .floor = amount(20)};
  const std::vector demands{amount(150), amount(150), amount(150)};
  const std::vector<double> held = holdings_for(rules, demands);
  RC_ASSERT(std::accumulate(held.begin(), held.end(), 0.0) <= 100 + 1e-9);
  for (std::size_t slice = 0; slice < held.size(); ++slice) {
    const double own = rules.private_shares[slice];
    RC_ASSERT(held[slice] >= std::min(demands[slice], own) - 1e-9);
    RC_ASSERT(held[slice] <= std::min(demands[slice], std::max(rules.cap, own)) + 1e-9);
  }
}

TEST(Overcommit, RelaxingGivesTheCheckValues) {
  const std::vector peaks{0.7, 1.3};  // sigma / mu = 0.3
  const std::vector counts{52, 58, 63, 67, 72, 75, 78};
  const std::vector slas{.96, .97, .98, .96, .97, .98, .98};
  std::vector<std::int64_t> relaxed;
  relaxed.reserve(counts.size());
  for (std::size_t at = 0; at < counts.size(); ++at) {
    relaxed.push_back(
        count_after_relaxing(counts[at], reservation(peaks, slas[at], PeakModel::normal),
                             reservation(peaks, at < 5 ? 0.95 : slas[at], PeakModel::normal)));
  }
  EXPECT_THAT(relaxed, ElementsAre(53, 60, 68, 68, 75, 75, 78));
}

TEST(Overcommit, RisksFollowTheBinomial) {
  EXPECT_NEAR(class_risk(10, 0.9), 1 - std::pow(0.9, 10) - std::pow(0.9, 9), 1e-12);
  EXPECT_NEAR(class_risk(9, 0.9), 1 - std::pow(0.9, 9), 1e-12);
  EXPECT_NEAR(slice_risk(std::vector{0.1, 0.5}), 0.55, 1e-12);
}

TEST(Overcommit, TheEmpiricalReservationIsTheLeastPeakThatKeepsThePromise) {
  std::vector<double> peaks(50);
  std::iota(peaks.rbegin(), peaks.rend(), 1);
  EXPECT_EQ(reservation(peaks, 0.98, PeakModel::empirical), 49);
  EXPECT_EQ(reservation(peaks, 0.981, PeakModel::empirical), 50);
}

TEST(Overcommit, AGapHasNoPeak) {
  const float gap = std::nanf("");
  EXPECT_THAT(period_peaks(std::vector<float>{1, gap, gap, gap, 3, 2, 9}, 2), ElementsAre(1, 3));
}

TEST(Overcommit, ReservationsComeFromThePastAndAreJudgedOnTheRest) {
  const Usage usage{.names = {"large", "small"},
                    .samples = 8,
                    .values = {5, 6, 6, 5, 6, 6, 7, 1, /* small */ 1, 2, 2, 1, 1, 1, 1, 1}};
  const OvercommitStudy study = study_overcommit(usage, 4, {.slas = {0.9, 0.9}, .period = 2});
  EXPECT_THAT(study.classes[0].members, ElementsAre(1));
  EXPECT_EQ(study.classes[1].promise.reservation, 6);
  EXPECT_EQ(study.classes[1].promise.held_out_sla, 0.5);
  EXPECT_EQ(study.slice.held_out_sla, 0.75);
  EXPECT_EQ(study.slice.held_out_risk, 0.5);
}

}  // namespace
}  // namespace edgewise::packing
