#include "studies/mdp/model_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "model/errors.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

class MdpFile : public testing::Test {
 protected:
  // A model whose one tenant has `changes` in place of the usual keys, on line 4.
  mdp::Model read(std::map<std::string, std::string> changes, const std::string& slot = "1s") {
    changes.insert({{"name", "shop"},
                    {"arrivals", "[0.5, 0.5]"},
                    {"capacity", "[0, 1]"},
                    {"queue", "4"},
                    {"costs", "{server: 1}"}});
    std::string keys;
    for (const auto& [key, value] : changes) {
      keys += fmt::format("{}: {}, ", key, value);
    }
    return read_mdp_model(folder.write(
        "model.yaml", fmt::format("servers: 2\nslot: {}\ntenants:\n  - {{{}}}\n", slot, keys)));
  }

  void expect_refused(const std::string& key, const std::string& value, const std::string& words) {
    EXPECT_THAT([&] { read({{key, value}}); },
                testing::ThrowsMessage<InputError>(testing::AllOf(
                    testing::HasSubstr("model.yaml:4: tenants."), testing::HasSubstr(words))));
  }

  ScratchFolder folder;
};

TEST_F(MdpFile, ReadsThePapersScenario) {
  const mdp::Model model = read_mdp_model(EDGEWISE_SOURCE_DIR "/examples/conservative-mdp.yaml");
  ASSERT_EQ(model.tenants.size(), 2);
  EXPECT_TRUE(model.tenants[0].is_static);
  EXPECT_NEAR(model.tenants[0].arrivals.weights()[8], 0.199474647864745, 1e-15);
  EXPECT_EQ(model.tenants[0].slo.deadline_slots, 0);
  EXPECT_EQ(model.tenants[1].slo.deadline_slots, 5);
  EXPECT_EQ(model.tenants[1].costs.switch_off, 1e-8);
}

TEST_F(MdpFile, LatenessHasTheLossBudgetUnlessItHasItsOwn) {
  const mdp::Requirements slo =
      read({{"slo", "{latency: 300ms, loss: 2%}"}}, "100ms").tenants[0].slo;
  EXPECT_EQ(slo.deadline_slots, 3);
  EXPECT_EQ(slo.late, 0.02);
}

TEST_F(MdpFile, EstimatesArrivalsFromADemandFileBesideIt) {
  folder.write("demand.csv",
               "timestamp,requests\n2024-01-01T00:00:00Z,60\n2024-01-01T00:01:00Z,180\n");
  EXPECT_NEAR(read({{"arrivals", "{file: demand.csv}"}}).tenants[0].arrivals.mean(), 2, 1e-12);
}

TEST_F(MdpFile, TakesTheKeysThatSettleHowADemandFileIsRead) {
  folder.write("demand.csv", "timestamp,a,b\n0,1,2\n60,1,4\n");
  expect_refused("arrivals", "{file: demand.csv}", "`column`");
  const char* settled = "{file: demand.csv, column: b, unit: rate}";
  EXPECT_NEAR(read({{"arrivals", settled}}).tenants[0].arrivals.mean(), 3, 1e-9);
}

TEST_F(MdpFile, NamesTheKeyOfABadHistogram) {
  expect_refused("arrivals", "[0.5, 0.4]", "shop.arrivals: the probabilities sum to 0.9");
  expect_refused("capacity", "[1, -0.5, 0.5]", "capacity.2: '-0.5': a probability cannot be neg");
  expect_refused("capacity", "[]", "shop.capacity: expected a list of at least one");
  expect_refused("arrivals", "[.nan]", "arrivals.1: '.nan': write a plain number");
  expect_refused("arrivals", "{}", "shop.arrivals: write the probabilities");
  expect_refused("arrivals", "{gaussian: {n: 4, sigma: 0}}", "gaussian.sigma: '0': out of range");
  expect_refused("arrivals", "{file: absent.csv}", "arrivals.file: 'absent.csv'");
}

TEST_F(MdpFile, NamesTheKeyOfAnyOtherBadValue) {
  expect_refused("costs", "{lost: -1}", "costs.lost: '-1': a cost cannot be negative");
  expect_refused("costs", "{wating: 1}", "waiting");
  expect_refused("queue", "2.5", "shop.queue: '2.5': write a whole number");
  expect_refused("group", "statik", "shop.group: 'statik'");
  expect_refused("slo", "{loss: 1%}", "slo.latency: missing");
  expect_refused("name", "'=1+1'", "formula");
}

}  // namespace
}  // namespace edgewise
