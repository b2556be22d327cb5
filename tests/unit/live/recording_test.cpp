#include "live/runtime/recording.h"

#include <gmock/gmock.h>

#include "model/errors.h"
#include "policy/controller.h"
#include "policy/scale/hpa.h"
#include "support/scratch_folder.h"
#include "support/sites.h"

namespace edgewise {
namespace {

// A line that starts a controller, and then three steps.
class Recordings : public testing::Test {
 protected:
  Recordings() {
    plan.policy = policy_with_scalers(plan.site, {{"hpa", hpa_settings(50, 3, std::nullopt)}});
    Controller controller(plan.site, plan.policy);
    Recorder recorder(folder.path() / "recording");
    recorder.start(plan, {}, controller.state());
    const std::vector<ServerObservation> servers{{.pods = {3}}};
    const std::vector<NodeObservation> nodes{{.name = "edge-1"}};
    for (const Seconds now : {30, 60, 90}) {
      const TenantSample sample{
          .end = now, .length_s = 30, .arrivals = 300, .pod_cores = {0.3, 0.3, 0.4}};
      const std::vector<TenantObservation> tenants{{.sample = &sample, .replicas = 3, .ready = 3}};
      const Observation observation{tenants, servers, nodes};
      recorder.add(observation, nullptr, controller.step(observation, now), now);
    }
    text = folder.read("recording");
  }

  RecordingCheck check() const { return check_recording(plan, folder.write("checked", text)); }
  void replace_last(const std::string& old, const std::string& with) {
    text.replace(text.rfind(old), old.size(), with);
  }

  ScratchFolder folder;
  StandalonePlan plan{.site = test_site(1), .fingerprint = "abc"};
  std::string text;
};

TEST_F(Recordings, GiveTheSameDecisionsWhenTheyAreFedBack) {
  EXPECT_EQ(check().steps, 3);
  EXPECT_EQ(check().different, 0);
}

TEST_F(Recordings, NameTheLineOfADecisionThatDiffers) {
  replace_last(R"("least":3)", R"("least":4)");
  EXPECT_EQ(check().different, 1);
  EXPECT_EQ(check().first_different_line, 4);
}

TEST_F(Recordings, MayBeCutShortOnlyInTheirLastLine) {
  const std::string whole = text;
  text.resize(text.size() - 20);
  EXPECT_EQ(check().steps, 2);
  EXPECT_EQ(check().skipped, 1);
  text += '\n' + whole;
  EXPECT_THROW(check(), InputError);
}

TEST_F(Recordings, AreRefusedIfTheyAreOfAnotherPlanOrDoNotFitTheSite) {
  plan.fingerprint = "other";
  EXPECT_THROW(check(), InputError);
  plan.fingerprint = "abc";
  replace_last(R"("pods":[3])", R"("pods":[3,3])");
  EXPECT_THAT([&] { check(); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("checked:4")));
}

}  // namespace
}  // namespace edgewise
