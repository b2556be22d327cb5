#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// Remedies or advice, for people.
struct ChangesInWords {
  struct Useful {
    std::string sentences;
    std::string flags;  // as they are typed in a shell
  };

  std::string heading;
  std::vector<Useful> useful;
  std::vector<std::string> in_vain;
};

// Nothing if no plan was made with a change.
std::optional<ChangesInWords> remedies_in_words(const Evaluation& evaluation);
std::optional<ChangesInWords> advice_in_words(const Evaluation& evaluation);

std::string no_saving_sentence(const Evaluation& evaluation);  // for one with `why_no_saving`

}  // namespace edgewise
