#include "policy/controller.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "policy/controller_state.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

template <typename Start>
void start_part(std::string_view place, Start start) try {
  start();
} catch (const ValueError& error) {
  throw ValueError(fmt::format("{}: {}", place, error.what()));
}

}  // namespace

Controller::Controller(const Site& site, const Policy& policy, const Json& state,
                       const ControlOptions& options)
    : site_(&site),
      options_(options),
      open_cpu_(site),
      spare_pods_(site),
      seen_(site.tenants.size()),
      advice_(site.tenants.size()) {
  const Json stored = upgraded_state(state);
  tenants_.reserve(site.tenants.size());
  for (const Tenant& tenant : site.tenants) {
    start_part("tenants." + tenant.name, [&] {
      const char* name = tenant.name.c_str();
      tenants_.emplace_back(site, tenants_.size(), policy.scale[tenants_.size()],
                            part_of(stored, {"tenants", name}), part_of(stored, {"checks", name}));
    });
  }
  start_part("share", [&] {
    sharer_ = method_named(sharing_methods(), policy.share.method)
                  .start(site, policy.share.settings, part_of(stored, "share"));
  });
  start_part("power", [&] {
    nodes_.emplace(site, policy.power, options, part_of(stored, "power"), part_of(stored, "nodes"));
  });
  if (stored.contains("time")) {
    last_step_ = number_at(stored, "time", -never, never);
  }
  decision_.tenants.resize(tenants_.size());
}

Json Controller::state() const {
  Json state = {{"version", controller_state_version},
                {"tenants", Json::object()},
                {"checks", Json::object()},
                {"share", sharer_->state()},
                {"power", nodes_->scaler_state()},
                {"nodes", nodes_->state()}};
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    state["tenants"][site_->tenants[tenant].name] = tenants_[tenant].scaler_state();
    state["checks"][site_->tenants[tenant].name] = tenants_[tenant].state();
  }
  if (last_step_) {
    state["time"] = *last_step_;
  }
  return state;
}

void Controller::leave_out_extra_pods(const PowerMark& mark) {
  for (std::size_t tenant = 0; tenant < seen_.size(); ++tenant) {
    int& replicas = seen_[tenant].replicas;
    if (const auto surge = mark.surges.find(deployment_of(site_->tenants[tenant]));
        surge != mark.surges.end() && replicas <= surge->second.raised_to) {
      replicas = std::min(replicas, surge->second.replicas);
    }
  }
}

void Controller::observe_tenants(const Observation& observation, Seconds now) {
  // A step may run late, but one that is this late has missed what the samples in between showed.
  const Seconds longest_pause_s = 2 * site_->metrics.interval_s + 5;
  const bool has_gap = last_step_ && now - *last_step_ > longest_pause_s;
  last_step_ = now;
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    if (has_gap) {
      tenants_[tenant].note_gap();
    }
    seen_[tenant] = observation.tenants[tenant];
    tenants_[tenant].observe(seen_[tenant], now, decision_.problems);
  }
  for (const NodeObservation& node : observation.nodes) {
    if (!node.mark.surges.empty()) {
      leave_out_extra_pods(node.mark);
    }
  }
}

NodeControl::Conditions Controller::conditions_for_nodes() const {
  NodeControl::Conditions conditions;
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    const DataCheck& data = tenants_[tenant].data();
    const std::string& name = site_->tenants[tenant].name;
    conditions.is_in_doubt |= data.is_doubtful() || !data.is_sure();
    conditions.is_blind |= data.is_blind();
    if (data.is_unusable()) {
      conditions.why_none_may_go_off = "no data for " + name;
    } else if (seen_[tenant].deployment.awaits_apply) {
      conditions.why_none_may_go_off =
          fmt::format("the pods of {} still await `edgewise apply`", name);
    }
  }
  if (!options_.takes_servers_out) {
    conditions.why_none_may_go_off = "edgewise runs without --apply power";
  }
  return conditions;
}

const Decision& Controller::step(const Observation& observation, Seconds now) {
  decision_.problems.clear();
  observe_tenants(observation, now);

  // A tenant that is tuned alone has the site to itself, and no servers to look after.
  const bool has_nodes = !observation.nodes.empty();
  Observation seen = observation;
  seen.tenants = seen_;
  if (has_nodes) {
    seen.servers = nodes_->observe(observation, conditions_for_nodes(), now, decision_);
  }

  open_cpu_.fill_in(seen.servers, seen_);
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    advice_[tenant] = tenants_[tenant].advise(seen_[tenant], now);
  }
  spare_pods_.give_way(seen, advice_, now);
  sharer_->step(seen, advice_, now);
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    decision_.tenants[tenant] =
        tenants_[tenant].order(advice_[tenant], seen_[tenant], decision_.problems);
  }

  if (has_nodes) {
    nodes_->decide(seen, decision_);
  }
  return decision_;
}

const Decision* Controller::let_go(const Observation& observation, Seconds now) {
  if (std::ranges::any_of(observation.nodes, [](const NodeObservation& node) {
        return node.runs_this_copy && node.mark.stage == PowerMark::Stage::draining;
      })) {
    return nullptr;
  }
  // These point into the last observation.
  decision_.problems.clear();
  decision_.servers.clear();
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    const DeploymentObservation& deployment = observation.tenants[tenant].deployment;
    ScaleOrder& order = decision_.tenants[tenant];
    order.reason = "edgewise is stopping";
    if (deployment.is_absent || !deployment.why_hands_off.empty()) {
      order.kind = ScaleOrder::Kind::hands_off;
    } else if (order.kind == ScaleOrder::Kind::hpa) {
      order.most = deployment.hpa_max.value_or(order.most);
      order.least = std::min(order.least, order.most);
      order.hpa = order.sets_count ? nullptr : order.hpa;
    }
  }
  nodes_->let_go(observation, now, decision_);
  return &decision_;
}

}  // namespace edgewise
