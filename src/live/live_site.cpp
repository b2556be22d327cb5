#include "live/live_site.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/timestamps.h"
#include "live/act/power_annotation.h"
#include "outputs/plan/planned_changes.h"

namespace edgewise {

LiveSite::LiveSite(const StandalonePlan& plan, const LiveParts& parts, const Json& state)
    : plan_(&plan),
      parts_(parts),
      clock_(plan.site.timezone, plan.history_start),
      scale_(*parts.journal, parts.reader->kubernetes(), parts.writer),
      accounts_(plan, state, parts.options->applies_scale),
      tenants_(plan.site.tenants.size()) {
  meters_.reserve(tenants_.size());
  for (const Tenant& tenant : plan.site.tenants) {
    tenant_of_deployment_[deployment_of(tenant)] = meters_.size();
    meters_.emplace_back(plan, meters_.size(), part_of(state, {"tenants", tenant.name.c_str()}));
  }
}

Json LiveSite::state() const {
  Json state = accounts_.state();
  for (const TenantMeter& meter : meters_) {
    state["tenants"][meter.status().name] = meter.state();
  }
  return state;
}

std::unordered_map<std::string, double> LiveSite::read_pod_cores() const try {
  return parts_.reader->pod_cores();
} catch (const std::runtime_error& error) {
  parts_.journal->warn(parts_.journal->self(), "NoPodMetrics", error.what());
  return {};
}

Observation LiveSite::observe_without_samples() {
  view_.reset();
  snapshot_ = parts_.reader->read(parts_.options->for_controller().takes_servers_out);
  if (const std::vector<std::string> faults = snapshot_.faults(); !faults.empty()) {
    parts_.journal->warn(parts_.journal->self(), "NotUnderstood",
                         fmt::format("{}", fmt::join(faults, "; ")));
  }
  scale_.check_last_writes(snapshot_);
  for (const auto& [name, tenant] : tenant_of_deployment_) {
    const auto found = snapshot_.workloads.find(name);
    tenants_[tenant] =
        meters_[tenant].observe(found == snapshot_.workloads.end() ? nullptr : &found->second);
    tenants_[tenant].deployment.was_reset = scale_.was_reset(name);
  }
  return view_.emplace(*plan_, tenant_of_deployment_, snapshot_, *parts_.hooks, scale_)
      .observation(tenants_);
}

Observation LiveSite::observe_at(Seconds time) {
  // The cluster is read last, so that it is freshest when it is acted on.
  const auto rates = parts_.sampler->read(plan_->site.tenants, plan_->history_start + time);
  const auto watts = accounts_.read_meters(time, *parts_.sampler, *parts_.journal);
  const auto pod_cores = read_pod_cores();
  Observation observation = observe_without_samples();
  observation.origin = plan_->history_start;
  for (std::size_t tenant = 0; tenant < meters_.size(); ++tenant) {
    meters_[tenant].add_sample({&rates[tenant], &pod_cores, time, clock_.offset_at(time)},
                               tenants_[tenant], *parts_.journal);
  }
  accounts_.count({&snapshot_, &observation, meters_, &pod_cores, time}, watts, *parts_.journal);
  return observation;
}

Subject LiveSite::subject_of(const Notice& notice) const {
  if (notice.about == Notice::About::site) {
    return parts_.journal->self();
  }
  return notice.about == Notice::About::tenant ? meters_[notice.index].subject()
                                               : subject_of_node(view_->node(notice.index).name);
}

void LiveSite::note_reasons(const Decision& decision) {
  for (const Notice& problem : decision.problems) {
    // A plan need not be applied to be watched.
    if (problem.code != "RequestTooHigh" || parts_.options->applies_anything()) {
      parts_.journal->warn(subject_of(problem), std::string(problem.code), problem.message);
    }
  }
  for (std::size_t tenant = 0; tenant < meters_.size(); ++tenant) {
    meters_[tenant].note(decision.tenants[tenant]);
  }
  server_statuses_.clear();
  for (const auto& [state, why, until] : decision.servers) {
    const NodeObservation& node = view_->observed_node(server_statuses_.size());
    ServerStatus status{node.name, std::string(state), std::string(why), node.mark.wake};
    if (until != -never) {
      status.why += fmt::format("{}the next is at {}", why.empty() ? "" : "; ",
                                format_timestamp(std::ceil(plan_->history_start + until)));
    }
    server_statuses_.push_back(std::move(status));
  }
}

// After a conflict the next step looks again, so that is no problem.
void LiveSite::carry_out(const NodeOrder& order) {
  const ClusterNode& node = view_->node(order.node);
  const WriteResult result =
      write_power_mark(*parts_.writer, node, order.mark, plan_->history_start);
  if (!result.ok()) {
    if (result.status != 409) {
      parts_.journal->warn(subject_of_node(node.name), "WriteFailed", result.message);
    }
    return;
  }
  if (const std::optional<Notice>& notice = order.notice) {
    parts_.journal->record(
        {subject_of(*notice), std::string(notice->code), notice->message, notice->is_problem});
  }
  if (order.hook != Hook::none) {
    parts_.hooks->call(order.hook, node.name);
  }
}

void LiveSite::carry_out(const MoveOrder& move, ScaleOrders& orders) {
  int count = move.count;
  for (const std::size_t pod : move.evictions) {
    count -= scale_.evict(view_->pod(pod)) ? 1 : 0;
  }
  const std::string workload(view_->pod_layout().workloads[move.workload].name);
  if (move.holds) {
    orders.floors[workload] = count;
  }
  if (move.trims) {
    orders.trims[workload] = count;
  }
}

ScaleSetting LiveSite::setting_for(std::size_t tenant, const ScaleOrder& order) const {
  ScaleSetting setting{order.least, order.most, order.sets_count};
  if (order.kind == ScaleOrder::Kind::count) {
    return setting;
  }
  const ClusterWorkload& workload = *meters_[tenant].workload();
  const Tenant& as_written = plan_->as_written.tenants[tenant];
  const Millicores request = plan_->site.tenants[tenant].pod.cpu_request;
  if (order.hpa != nullptr) {
    const bool has_other_requests = std::ranges::any_of(workload.pods, [&](const ClusterPod* pod) {
      return pod->requests.cpu != as_written.pod.cpu_request;
    });
    setting.cpu_metric = cpu_metric(as_written, request, order.hpa->metrics.front().target,
                                    order.sets_count || has_other_requests);
    setting.behavior = order.hpa->behavior ? behavior_to_json(*order.hpa->behavior) : Json();
  }
  if (workload.hpa() != nullptr) {
    return setting;
  }
  if (const auto hpa = planned_hpa(plan_->as_written, plan_->policy, tenant)) {
    setting.hpa_name = hpa_name_of(as_written);
    setting.new_hpa = added_hpa_fields(as_written, request, *hpa);
  }
  return setting;
}

void LiveSite::apply(const Decision& decision) {
  note_reasons(decision);
  const LiveOptions& options = *parts_.options;
  if (!options.applies_anything()) {
    return;
  }
  for (const NodeOrder& order : decision.nodes) {
    carry_out(order);
  }
  ScaleOrders orders;
  for (const MoveOrder& move : decision.moves) {
    carry_out(move, orders);
  }
  for (const auto& [name, tenant] : tenant_of_deployment_) {
    const ScaleOrder& order = decision.tenants[tenant];
    if (order.kind == ScaleOrder::Kind::hands_off || meters_[tenant].workload() == nullptr) {
      orders.hands_off.insert(name);
    } else if (order.kind != ScaleOrder::Kind::as_it_was && options.applies_scale) {
      orders.settings[name] = setting_for(tenant, order);
    }
  }
  scale_.reconcile(snapshot_, orders);
}

void LiveSite::describe(Status& status) const {
  for (const TenantMeter& meter : meters_) {
    status.tenants.push_back(meter.status());
  }
  status.servers = server_statuses_;
  accounts_.describe(status);
}

}  // namespace edgewise
