#pragma once

#include <span>

#include "learning/hyperparameters.h"
#include "policy/agents/design.h"

namespace edgewise {

// A trained agent as the scaling method of its algorithm's name.
Choice agent_choice(learning::Algorithm algorithm, const AgentDesign& design, int hidden_units,
                    std::span<const float> weights);

}  // namespace edgewise
