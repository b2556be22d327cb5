#include "studies/mdp/policy_csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <iterator>

namespace edgewise {
namespace mdp {
namespace {

std::string csv_text(const std::string& text) {
  if (text.find_first_of(",;\"") == std::string::npos) {
    return text;
  }
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), ' ');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

std::string joint_csv(const PolicyTable& table) {
  const Grid& grid = *table.grid;
  std::vector<std::string> headings;
  for (const char* column : {"queue", "servers", "next_servers"}) {
    for (const Axis& axis : grid.axes()) {
      headings.push_back(csv_text(fmt::format("{}.{}", axis.tenant.name, column)));
    }
  }
  std::string text = fmt::format("{}\n", fmt::join(headings, ","));
  for (std::size_t cell = 0; cell < grid.block(); ++cell) {
    std::string queues;
    for (const Axis& axis : grid.axes()) {
      queues += fmt::format("{},", axis.waiting_at(cell));
    }
    for (int allocation = 0; allocation < grid.allocations(); ++allocation) {
      fmt::format_to(std::back_inserter(text), "{}{},{}\n", queues,
                     fmt::join(grid.shares(allocation), ","),
                     fmt::join(grid.shares(table.actions[grid.state(allocation, cell)]), ","));
    }
  }
  return text;
}

void append_own_rows(const PolicyTable& table, std::string& text) {
  const Grid& grid = *table.grid;
  const std::string name = csv_text(grid.axes().front().tenant.name);
  for (std::size_t waiting = 0; waiting < grid.block(); ++waiting) {
    for (int servers = 0; servers <= grid.servers(); ++servers) {
      table.for_each_choice(grid.state(servers, waiting), [&](const Choice& choice) {
        fmt::format_to(std::back_inserter(text), "{},{},{},{},{}\n", name, waiting, servers,
                       choice.allocation, choice.probability);
      });
    }
  }
}

}  // namespace
}  // namespace mdp

std::string mdp_policy_csv(const mdp::Policy& policy) {
  if (policy.tables.front().grid->tenants() > 1) {
    return mdp::joint_csv(policy.tables.front());
  }
  std::string text = "tenant,queue,servers,next_servers,probability\n";
  for (const mdp::PolicyTable& table : policy.tables) {
    mdp::append_own_rows(table, text);
  }
  return text;
}

}  // namespace edgewise
