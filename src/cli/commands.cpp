#include "cli/command.h"

namespace edgewise {

// Each is defined in the file of its name.
Command plan_command();
Command replay_command();
Command init_command();
Command demand_command();
Command calibrate_command();
Command apply_command();
Command run_command();
Command status_command();
Command restore_command();
Command renew_command();
Command plans_command();
Command rollback_command();
Command fleet_command();
Command mdp_command();
Command train_command();
Command quota_command();
Command overcommit_command();
Command pack_command();
Command manual_command();

std::vector<Command> all_commands() {
  return {plan_command(),       replay_command(), init_command(),  demand_command(),
          calibrate_command(),  apply_command(),  run_command(),   status_command(),
          restore_command(),    renew_command(),  plans_command(), rollback_command(),
          fleet_command(),      mdp_command(),    train_command(), quota_command(),
          overcommit_command(), pack_command(),   manual_command()};
}

}  // namespace edgewise
