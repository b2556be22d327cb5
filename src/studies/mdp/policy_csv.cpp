#include <fmt/format.h>

#include <iterator>

#include "io/csv_text.h"
#include "studies/mdp/outputs.h"

namespace edgewise::mdp {
namespace {

std::string joint_csv(const PolicyTable& table) {
  const Grid& grid = *table.grid;
  std::vector<std::string> headings;
  for (const char* column : {"queue", "servers", "next_servers"}) {
    for (const Axis& axis : grid.axes()) {
      headings.push_back(csv_text_cell(fmt::format("{}.{}", axis.tenant.name, column)));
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
  const std::string name = csv_text_cell(grid.axes().front().tenant.name);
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

std::string policy_csv(const Policy& policy) {
  if (policy.tables.front().grid->tenants() > 1) {
    return joint_csv(policy.tables.front());
  }
  std::string text = "tenant,queue,servers,next_servers,probability\n";
  for (const PolicyTable& table : policy.tables) {
    append_own_rows(table, text);
  }
  return text;
}

}  // namespace edgewise::mdp
