// By Kubernetes' pages "Labels and Selectors", "Assigning Pods to Nodes" and "Taints and
// Tolerations".
#include "cluster/kubernetes/conventions.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

bool meets_requirement(const char* key, const char* operation,
                       const std::vector<std::string>& values = {}) {
  const Json requirement = {{"key", key}, {"operator", operation}, {"values", values}};
  return selects({{"matchExpressions", Json::array({requirement})}},
                 {{"tier", "web"}, {"cores", "16"}});
}

TEST(Selectors, ANullOneSelectsNothingAndAnEmptyOneEverything) {
  EXPECT_FALSE(selects(Json(), {{"tier", "web"}}));
  EXPECT_TRUE(selects(Json::object(), {{"tier", "web"}}));
}

TEST(Selectors, NotInAlsoSelectsWhatLacksTheLabel) {
  EXPECT_TRUE(meets_requirement("tier", "In", {"db", "web"}));
  EXPECT_FALSE(meets_requirement("zone", "In", {"a"}));
  EXPECT_FALSE(meets_requirement("tier", "NotIn", {"web"}));
  EXPECT_TRUE(meets_requirement("zone", "NotIn", {"a"}));
  EXPECT_TRUE(meets_requirement("tier", "Exists"));
  EXPECT_FALSE(meets_requirement("tier", "DoesNotExist"));
}

TEST(Selectors, GtAndLtCompareWholeNumbersAndNotText) {
  EXPECT_TRUE(meets_requirement("cores", "Gt", {"8"}));
  EXPECT_FALSE(meets_requirement("cores", "Gt", {"16"}));
  EXPECT_TRUE(meets_requirement("cores", "Lt", {"100"}));
  EXPECT_FALSE(meets_requirement("tier", "Lt", {"100"}));
}

TEST(Selectors, ANodeMustMeetAllOfAnyOneTerm) {
  const Json selector = Json::parse(R"({"nodeSelectorTerms": [
    {},
    {"matchExpressions": [{"key": "gpu", "operator": "Exists"}, {"key": "ssd", "operator": "Exists"}]},
    {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["named"]}]}]})");
  EXPECT_TRUE(selects_node(selector, "other", {{"gpu", ""}, {"ssd", ""}}));
  EXPECT_FALSE(selects_node(selector, "other", {{"gpu", ""}}));
  EXPECT_TRUE(selects_node(selector, "named", Json::object()));
}

TEST(Tolerations, MatchByKeyValueAndEffect) {
  const Json taint = {{"key", "key1"}, {"value", "value1"}, {"effect", "NoSchedule"}};
  for (const auto& [toleration, matches] :
       {std::pair{R"({"key": "key1", "value": "value1", "effect": "NoSchedule"})", true},
        {R"({"key": "key1", "operator": "Exists"})", true},
        {R"({"operator": "Exists"})", true},
        {R"({"key": "key1", "value": "value2"})", false},
        {R"({"key": "key2", "operator": "Exists"})", false},
        {R"({"operator": "Exists", "effect": "NoExecute"})", false}}) {
    EXPECT_EQ(tolerates(Json::array({Json::parse(toleration)}), taint), matches) << toleration;
  }
  EXPECT_FALSE(tolerates(Json(), taint));
  EXPECT_TRUE(tolerates(Json(), {{"key", "key1"}, {"effect", "PreferNoSchedule"}}));
}

// The first is the example of "Specifying a Disruption Budget".
TEST(Percentages, RoundAsAskedAndOnlyIfTheyAreNotWhole) {
  EXPECT_EQ(pods_in("50%", 7, true), 4);
  EXPECT_EQ(pods_in("50%", 7, false), 3);
  EXPECT_EQ(pods_in("7%", 100, true), 7);
  EXPECT_EQ(pods_in("29%", 100, false), 29);
  EXPECT_EQ(pods_in(3, 100, true), 3);
}

}  // namespace
}  // namespace edgewise
