#pragma once

#include "readers/demand/demand_json.h"

namespace edgewise {

// The first series that has the node's name as a label's value. Null if there is none.
const LabelledSeries* series_of_node(const std::vector<LabelledSeries>& all,
                                     const std::string& node);

}  // namespace edgewise
