#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "survey/metrics/lookback.h"
#include "survey/objects/node_names.h"

namespace edgewise {

std::vector<std::string_view> power_preset_names();

struct PowerQuery {
  std::string promql;  // a series a node, which `series_of_node` finds; empty if there is none
  std::string_view preset;
};

// Of the exporters' metrics for a whole server's watts, the one that covers the most nodes.
// `preset` is the only one to try, or empty. Series that belong to no node get a warning with the
// remedy.
PowerQuery find_power_query(Prometheus& prometheus, const NodeNames& nodes, std::string_view preset,
                            const Lookback& lookback, std::vector<std::string>& warnings);

}  // namespace edgewise
