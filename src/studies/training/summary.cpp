
#include "outputs/plan/summary.h"

#include "io/json_or_null.h"
#include "io/json_text.h"
#include "studies/training/outputs.h"

namespace edgewise {
namespace {

constexpr int training_summary_version = 1;

Json training_row_to_json(const TrainingRow& row, std::uint64_t first_seed) {
  const SteeredScore& held_out = row.held_out;
  Json json = {{"algorithm", row.choice.method},
               {"seed", row.spec ? row.spec->seed : first_seed},
               {"steps", row.spec ? row.spec->steps : 0},
               {"mean_reward", json_or_null(held_out.mean_reward)},
               {"mean_latency_s", json_or_null(held_out.score.requests.mean_latency_s())},
               {"within", held_out.score.within},
               {"loss", held_out.score.loss},
               {"pod_hours", held_out.score.pod_hours},
               {"slo_met", held_out.score.slo_met},
               {"pod_starts", held_out.score.pod_starts},
               {"mean_replicas", held_out.mean_replicas},
               {"mean_cpu", json_or_null(held_out.cpu_share)},
               {"mean_target", json_or_null(held_out.target_share)}};
  if (row.fitted) {
    json["fitted"] = {{"pod_hours", row.fitted->pod_hours}, {"budget_spent", row.fitted->spent}};
  } else if (row.spec) {
    json["fitted"] = {{"mean_reward", json_or_null(row.fitted_reward)}};
  }
  return json;
}

Json diagnosis_to_json(const TenantDiagnosis& diagnosis) {
  Json json = autocorrelation_to_json(diagnosis.autocorrelation);
  for (const auto& [key, error] : {std::pair{"latency_error", diagnosis.errors.latency},
                                   {"estimation_error", diagnosis.errors.estimation},
                                   {"generalisation_error", diagnosis.errors.generalisation}}) {
    json[key] = {{"surplus", error.surplus}, {"shortfall", error.shortfall}};
  }
  return json;
}

}  // namespace

Json hyperparameters_to_json(const TrainingSpec& spec) {
  Json json;
  for (const learning::Hyperparameter& entry : learning::hyperparameter_table()) {
    if (entry.is_used_by(spec.algorithm)) {
      json[std::string(entry.name)] =
          std::visit([&](auto member) { return Json(spec.settings.*member); }, entry.member);
    }
  }
  return json;
}

Json training_to_json(const Scenario& scenario, const TrainingStudy& study) {
  const TrainingRow& best = study.rows[study.best];
  Json json = {{"version", training_summary_version},
               {"site", scenario.site.name},
               {"tenant", scenario.site.tenants[study.tenant].name},
               {"reward", reward_names()[static_cast<int>(study.reward)]},
               {"window", window_to_json(scenario.history, scenario.held_out)},
               {"fitted", window_to_json(scenario.history, study.fitted)},
               {"best", {{"algorithm", best.choice.method}, {"seed", best.spec->seed}}}};
  for (const TrainingRow& row : study.rows) {
    json["results"].push_back(training_row_to_json(row, study.seed));
    if (row.spec) {
      json["hyperparameters"][row.choice.method] = hyperparameters_to_json(*row.spec);
    }
  }
  for (std::size_t tenant = 0; tenant < study.diagnoses.size(); ++tenant) {
    json["diagnosis"][scenario.site.tenants[tenant].name] =
        diagnosis_to_json(study.diagnoses[tenant]);
  }
  return json;
}

}  // namespace edgewise
