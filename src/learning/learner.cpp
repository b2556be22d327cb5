#include "learning/learner.h"

namespace edgewise::learning {

// Each is defined in the file of its name.
std::unique_ptr<Learner> make_dqn(const LearnerSetup& setup);
std::unique_ptr<Learner> make_a2c(const LearnerSetup& setup);
std::unique_ptr<Learner> make_ppo(const LearnerSetup& setup);

Outcome Learner::step(Environment& environment) {
  const State seen = environment.state();
  state_.assign(seen.begin(), seen.end());
  const int action = explore(state_);
  const Outcome outcome = environment.step(action);
  learn({state_, action, outcome.reward, environment.state(), outcome.ending});
  if (outcome.ending != Ending::none) {
    environment.reset();
  }
  return outcome;
}

Shape policy_shape(Algorithm algorithm, const Spaces& spaces, int hidden_units) {
  return {.inputs = spaces.inputs,
          .hidden_units = hidden_units,
          .outputs = spaces.actions,
          .activation = algorithm == Algorithm::dqn ? Activation::relu : Activation::tanh};
}

std::unique_ptr<Learner> make_learner(Algorithm algorithm, const LearnerSetup& setup) {
  if (algorithm == Algorithm::dqn) {
    return make_dqn(setup);
  }
  return algorithm == Algorithm::a2c ? make_a2c(setup) : make_ppo(setup);
}

}  // namespace edgewise::learning
