// Patches are carried out by the JSON library's own implementation of RFC 6902.
#include "cluster/kubernetes/changeable.h"

#include <gmock/gmock.h>

#include "support/cluster_objects.h"

namespace edgewise {
namespace {

Json hpa_changed_by_apply(const Fields& changes) {
  const Json object = hpa_json(R"({"metadata": {"annotations": {"team": "web"}}})");
  const Changeable hpa = changeable_from(object, hpa_kind);
  return object.patch(hpa.patch_to(changes, record_between(hpa.fields, changes), {}));
}

TEST(Changeables, RunsChangesLieOverThoseOfApplyAndBothCanBeUndone) {
  Json object = hpa_changed_by_apply({{"minReplicas", 3}});
  Changeable hpa = changeable_from(object, hpa_kind);
  const Fields by_run = {{"minReplicas", 7}};
  object = object.patch(hpa.patch_to(by_run, hpa.by_apply, record_between(hpa.fields, by_run)));
  hpa = changeable_from(object, hpa_kind);
  EXPECT_EQ(object["spec"]["minReplicas"], 7);
  EXPECT_EQ(hpa.without_run()["minReplicas"], 3);
  EXPECT_EQ(object.patch(hpa.patch_to(hpa.original(), {}, {})),
            hpa_json(R"({"metadata": {"annotations": {"team": "web"}}})"));
}

TEST(Changeables, AFieldThatItsOwnerHasEditedIsTheOwners) {
  Json object = hpa_changed_by_apply({{"minReplicas", 3}});
  object["spec"]["minReplicas"] = 5;
  const Changeable hpa = changeable_from(object, hpa_kind);
  EXPECT_EQ(hpa.original()["minReplicas"], 5);
  EXPECT_THAT(hpa.edits_since_apply(), testing::ElementsAre("minReplicas"));
}

TEST(Changeables, APatchFailsIfTheFieldOrTheContainerHasChangedSinceItWasRead) {
  const Changeable deployment = changeable_from(deployment_json(), deployment_kind);
  const Json patch = deployment.patch_to({{"cpu/app", "500m"}}, {}, {});
  const Json::json_pointer container("/spec/template/spec/containers/0");
  EXPECT_EQ(deployment_json().patch(patch)[container]["resources"]["requests"]["cpu"], "500m");
  for (const char* edit :
       {R"({"name": "proxy"})", R"({"resources": {"requests": {"cpu": "2"}}})"}) {
    Json object = deployment_json();
    object[container].merge_patch(Json::parse(edit));
    EXPECT_THROW(object.patch_inplace(patch), Json::other_error) << edit;
  }
}

TEST(Changeables, AnotherSpellingOfAQuantityIsNoChange) {
  EXPECT_EQ(
      changeable_from(deployment_json(), deployment_kind).patch_to({{"cpu/app", "1000m"}}, {}, {}),
      Json::array());
}

TEST(Changeables, AnAddedHpaIsEdgewisesUntilAFieldOrAMetricIsEdited) {
  Json object = hpa_json();
  EXPECT_FALSE(changeable_from(object, hpa_kind).is_added_and_unedited());
  object["metadata"]["annotations"][applied_annotation] =
      record_text({.written = scaling_fields(object["spec"]), .is_added = true});
  EXPECT_TRUE(changeable_from(object, hpa_kind).is_added_and_unedited());
  Json raised = object;
  raised["spec"]["maxReplicas"] = 11;
  EXPECT_FALSE(changeable_from(raised, hpa_kind).is_added_and_unedited());
  object["spec"]["metrics"].push_back({{"type", "Pods"}});
  EXPECT_FALSE(changeable_from(object, hpa_kind).is_added_and_unedited());
}

TEST(Changeables, ARecordOfALaterReleaseIsAFault) {
  Json object = hpa_json();
  object["metadata"]["annotations"][applied_annotation] = R"({"version": 99})";
  EXPECT_THAT(changeable_from(object, hpa_kind).fault, testing::HasSubstr("later release"));
}

}  // namespace
}  // namespace edgewise
