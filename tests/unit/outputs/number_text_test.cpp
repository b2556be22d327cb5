#include <gmock/gmock.h>

#include "io/number_text.h"

namespace edgewise {
namespace {

TEST(NumberText, HasNoMinusSignOnZero) {
  EXPECT_EQ(fixed_text(-0.4, 0), "0");
  EXPECT_EQ(fixed_text(-0.04, 1), "0.0");
  EXPECT_EQ(fixed_text(-0.06, 1), "-0.1");
}

TEST(NumberText, GivesAMarginAsAShareOfTheReference) {
  EXPECT_EQ(margin_text(75, 100, "fewer"), "25% fewer");
  EXPECT_EQ(margin_text(100.4, 100), "0.4% more");
  EXPECT_EQ(margin_text(1, 0), "more");
}

TEST(NumberText, CountsTheNamesPastTheMost) {
  EXPECT_EQ(list_text({"a"}), "a");
  EXPECT_EQ(list_text({"a", "b", "c"}, 3), "a, b and c");
  EXPECT_EQ(list_text({"a", "b", "c", "d"}, 3), "a, b and 2 others");
}

}  // namespace
}  // namespace edgewise
