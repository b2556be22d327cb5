// `dqn`, `a2c` and `ppo`: once a minute, a trained network chooses the HPA's settings.
#include "policy/agents/agent.h"

#include <limits>

#include "learning/learner.h"
#include "policy/agents/steering.h"
#include "policy/agents/training.h"

namespace edgewise {
namespace {

constexpr int agent_settings_version = 1;

learning::Network network_from(const Json& settings, learning::Algorithm algorithm,
                               const learning::Spaces& spaces) {
  const learning::Shape shape = policy_shape(
      algorithm, spaces, integer_at(settings, "hidden_units", 1, learning::most_hidden_units));
  constexpr double largest = std::numeric_limits<float>::max();
  const std::vector<double> weights =
      numbers_at(settings, "weights", shape.weight_count(), -largest, largest);
  learning::Network network(shape);
  network.set_weights(std::vector<float>(weights.begin(), weights.end()));
  return network;
}

AgentDesign checked_design(const Tenant& tenant, const Json& settings) {
  integer_at(settings, "version", 1, agent_settings_version);
  return design_from_json(tenant, settings);
}

template <learning::Algorithm Which>
class AgentScaler : public Scaler {
 public:
  AgentScaler(const Tenant& tenant, const Json& settings, const Json& state)
      : design_(checked_design(tenant, settings)),
        steering_(tenant, design_, state),
        network_(network_from(settings, Which, steering_.spaces())) {}
  AgentScaler(const AgentScaler&) = delete;
  AgentScaler& operator=(const AgentScaler&) = delete;

  Advice step(const TenantObservation& observation, Seconds now) override {
    if (steering_.watch(observation, design_.history_start + now)) {
      steering_.act(network_.best_action(steering_.state()));
    }
    return steering_.advice();
  }
  Json state() const override { return steering_.save(); }

 private:
  AgentDesign design_;
  Steering steering_;
  learning::Network network_;
};

template <learning::Algorithm Which>
Json fit_agent(const TenantPast& past, const ScalingGoal& goal) {
  AgentTraining training(past, {.algorithm = Which,
                                .reward = Reward::cost,
                                .settings = agent_hyperparameters(Which, Reward::cost),
                                .steps = default_training_steps(past.history(), Reward::cost),
                                .seed = past.seed(),
                                .goal = goal});
  while (!training.is_done()) {
    training.run_round();
  }
  return training.result().settings;
}

template <learning::Algorithm Which>
ScalingMethod agent_scaling(std::string_view meaning) {
  return {.name = name_of(Which),
          .meaning = meaning,
          .fit = fit_agent<Which>,
          .start = start_new<AgentScaler<Which>>,
          .as_hpa =
              [](const Tenant& tenant, const Json& settings) {
                const AgentDesign design = checked_design(tenant, settings);
                return design.hpas[design.first_hpa];
              },
          .only_when_named = true,
          .reads = RequestMetrics::latency};
}

}  // namespace

Choice agent_choice(learning::Algorithm algorithm, const AgentDesign& design, int hidden_units,
                    std::span<const float> weights) {
  Json settings = {{"version", agent_settings_version}};
  settings.update(design_to_json(design));
  settings["hidden_units"] = hidden_units;
  settings["weights"] = std::vector<double>(weights.begin(), weights.end());
  return {std::string(name_of(algorithm)), std::move(settings)};
}

ScalingMethod dqn_scaling() {
  return agent_scaling<learning::Algorithm::dqn>(
      "an agent trained by deep Q-learning sets the HPA's target");
}

ScalingMethod a2c_scaling() {
  return agent_scaling<learning::Algorithm::a2c>(
      "an agent trained by advantage actor-critic sets the HPA's target");
}

ScalingMethod ppo_scaling() {
  return agent_scaling<learning::Algorithm::ppo>(
      "an agent trained by proximal policy optimisation sets the HPA's target");
}

}  // namespace edgewise
