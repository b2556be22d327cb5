#include "cluster/prometheus/node_series.h"

#include <algorithm>

namespace edgewise {

// An `instance` is the name with a port.
const LabelledSeries* series_of_node(const std::vector<LabelledSeries>& all,
                                     const std::string& node) {
  const auto found = std::ranges::find_if(all, [&](const LabelledSeries& series) {
    return std::ranges::any_of(series.labels, [&](const auto& label) {
      return label.second == node || label.second.starts_with(node + ':');
    });
  });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace edgewise
