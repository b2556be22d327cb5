#include "policy/controller.h"

#include <gmock/gmock.h>

#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "policy/tuning/bisection.h"
#include "support/sites.h"

namespace edgewise {
namespace {

TEST(Controller, NamesThePlaceOfSettingsThatItCannotUse) {
  const Site site = test_site(1);
  const Policy policy = policy_with_scalers(site, {{"hpa", hpa_settings(0, 1, std::nullopt)}});
  EXPECT_THAT(
      [&] { const Controller controller(site, policy); },
      testing::ThrowsMessage<ValueError>(testing::HasSubstr("tenants.shop: target_percent")));
}

TEST(Bisection, FindsTheFirstThatPassesFromAnyGuess) {
  for (int count = 0; count < 12; ++count) {
    for (int answer = 0; answer <= count; ++answer) {
      for (int guess = -1; guess <= count; ++guess) {
        int tests = 0;
        const auto passes = [&](int index) {
          EXPECT_TRUE(index >= 0 && index < count);
          ++tests;
          return index >= answer;
        };
        EXPECT_EQ(first_passing(count, guess, passes), answer);
        EXPECT_LE(tests, guess == answer ? 2 : 7);
      }
    }
  }
}

TEST(SiteChanges, AreJudgedByWhatTheyAddNotByAFixedLimit) {
  const auto spending = [](double spent) { return SiteTrial{.tenants = {{.spent = spent}}}; };
  EXPECT_TRUE(adds_little(spending(0.1), spending(0.7)));
  EXPECT_FALSE(adds_little(spending(0.1), spending(0.8)));
  EXPECT_TRUE(adds_little(spending(0.8), spending(0.9)));
  EXPECT_FALSE(adds_little(spending(0.95), spending(1.05)));
}

}  // namespace
}  // namespace edgewise
