#include "survey/update/workload_merge.h"

#include <fmt/format.h>

#include <algorithm>

#include "survey/update/presumed_record.h"

namespace edgewise {
namespace {

using Keys = std::set<std::string>;

const Keys& keys_fitted_to_latency() {
  static const Keys keys = {"service.io_wait",     "service.io_cv", "service.cv",
                            "service.concurrency", "service.queue", "service.timeout"};
  return keys;
}

// That is read from the cluster. Any other balancer is fitted.
bool is_balanced_by_connection(const SiteItem& tenant) {
  return tenant.text("service.balancer") == "connections";
}

// A history from a file, or a constant load, takes none of a query's keys.
void leave_other_origins(const SiteItem& item, MergeRules& rules) {
  for (const std::string section : {"demand", "replica_history", "count"}) {
    if (item.has(section) && !item.has(section + ".query")) {
      rules.left.insert(section);
    }
  }
}

void merge_workload(const std::string& place, SiteItem& item, const SiteItem& fresh,
                    Written& written, MergeRules rules, const MergedServers& servers,
                    UpdateLog& log) {
  leave_other_origins(item, rules);
  if (!servers.is_tied_to_cluster) {
    rules.left.insert({"servers", "anti_affinity", "topology_spread", "pod.resources"});
  }
  merge_item(place, item, fresh, written, rules, log);
  if (!written.holds("servers", item.at("servers"))) {
    servers.follow_in(place, item, log);
  }
}

void fit_to_servers(SiteItem& added, const MergedServers& servers) {
  servers.rename_in(added, {});
  if (!servers.is_tied_to_cluster) {
    added.set("topology_spread", nullptr);
  }
}

// What a plan did to its pods, or a gap in their metrics, says nothing of what they need.
bool keeps_its_floor(const SiteItem& tenant, const SiteItem& fresh) {
  if (!tenant.has("pod.min_cpu_request")) {
    return true;
  }
  const Millicores floor = parse_cpu(tenant.text("pod.min_cpu_request"));
  return floor >= parse_cpu(fresh.text("pod.min_cpu_request")) &&
         floor <= parse_cpu(fresh.text("pod.cpu_request"));
}

// An SLO is a promise, and a priority is relative to the others': neither follows the survey.
MergeRules rules_for_tenant(const SiteItem& tenant, const SiteItem& fresh,
                            const DraftSource& source, const Written& written) {
  MergeRules rules{.left = source.unknown, .measured = source.measured};
  rules.left.insert({"slo", "priority", "kubernetes.namespace", "kubernetes.deployment"});
  for (const char* key : {"queries.lost", "queries.late", "queries.latency", "service.startup",
                          "observed.memory", "replica_history"}) {
    if (!fresh.has(key)) {
      rules.left.insert(key);
    }
  }
  if (tenant.has("service.io_wait") && !fresh.has("service.io_wait")) {
    rules.left.insert(keys_fitted_to_latency().begin(), keys_fitted_to_latency().end());
    if (!is_balanced_by_connection(tenant) && !is_balanced_by_connection(fresh)) {
      rules.left.insert("service.balancer");
    }
  }
  const bool has_lost_latency = tenant.has("observed.latency") && !fresh.has("observed.latency");
  // Days under a plan can only be checked under the counts that it gave.
  const bool lacks_counts = source.is_under_a_plan && !tenant.has("replica_history") &&
                            (!fresh.has("replica_history") || written.has("replica_history"));
  if ((has_lost_latency || lacks_counts) && !source.has_new_cost) {
    rules.left.insert("observed");
  }
  const bool will_be_observed =
      !rules.left.contains("observed") && (tenant.has("observed") || !written.has("observed"));
  if (!will_be_observed && fresh.text("scale") != keep_scaling) {
    rules.left.insert("replica_history");
  }
  if (source.is_floor_unmeasured && keeps_its_floor(tenant, fresh)) {
    rules.left.insert("pod.min_cpu_request");
  }
  return rules;
}

// A service is fitted as a whole, and `observed` checks that fit. So they are all taken if the cost
// or what was observed has moved, and otherwise all left, however the fit has wandered.
void take_fit_whole_or_not(const std::string& place, SiteItem tenant, const SiteItem& fresh,
                           Written written, const UpdateLog& log, MergeRules& rules) {
  const Keys signs = {"service.cpu_per_request", "service.idle_cpu", "observed"};
  Keys fit = keys_fitted_to_latency();
  fit.insert(signs.begin(), signs.end());
  if (!is_balanced_by_connection(tenant) && !is_balanced_by_connection(fresh)) {
    fit.insert("service.balancer");
  }
  UpdateLog trial{.taken = log.taken};
  merge_item(place, tenant, fresh, written, rules, trial);
  const bool has_moved = std::ranges::any_of(trial.changes, [&](const ValueChange& change) {
    const std::string key = change.place.substr(place.size() + 1);
    return signs.contains(key) || signs.contains(section_of(key)) ||
           (fit.contains(key) && log.takes(change.place));
  });
  if (has_moved) {
    rules.exact = fit;
    return;
  }
  // The operator's own are still compared, so that the new fact is shown.
  for (const ValueChange& change : trial.changes) {
    if (const std::string key = change.place.substr(place.size() + 1); fit.contains(key)) {
      rules.left.insert(key);
    }
  }
}

// The reader refuses counts that nothing would replay.
void drop_unused_counts(const std::string& place, SiteItem& tenant, Written& written,
                        UpdateLog& log) {
  if (tenant.has("observed") || tenant.text("scale") == keep_scaling ||
      !tenant.has("replica_history.query")) {
    return;
  }
  SiteItem without = tenant;
  without.set("replica_history", nullptr);
  MergeRules only_counts;
  for (const std::string& key : without.keys()) {
    only_counts.left.insert(key);
  }
  merge_item(place, tenant, without, written, only_counts, log);
}

class TenantMerger {
 public:
  TenantMerger(const WorkloadFacts& facts, InitRecord& record, UpdateLog& log)
      : facts_(&facts), record_(&record), log_(&log) {}

  std::vector<SiteItem> merge() && {
    const std::vector<DraftSource>& sources = facts_->draft->tenant_sources;
    std::set<std::string> known;
    for (std::size_t at = 0; at < facts_->mine->tenants.size(); ++at) {
      const Tenant& tenant = facts_->site->tenants[at];
      known.insert(id_of(tenant));
      const auto source = std::ranges::find(sources, id_of(tenant), &DraftSource::id);
      if (source == sources.end()) {
        keep_or_remove(facts_->mine->tenants[at], id_of(tenant));
        continue;
      }
      const SiteItem& fresh = facts_->fresh->tenants[source - sources.begin()];
      update(facts_->mine->tenants[at], fresh, *source);
      ranks_.emplace_back(class_rank_of(fresh), priority_at(merged_.size() - 1));
    }
    for (std::size_t at = 0; at < sources.size(); ++at) {
      if (!known.contains(sources[at].id)) {
        add(facts_->fresh->tenants[at], sources[at]);
      }
    }
    return std::move(merged_);
  }

 private:
  static int class_rank_of(const SiteItem& fresh) {
    return fresh.has("priority") ? static_cast<int>(parse_integer(fresh.text("priority"))) : 1;
  }
  int priority_at(std::size_t at) const {
    return merged_[at].has("priority") ? class_rank_of(merged_[at]) : static_cast<int>(at) + 1;
  }

  // Only a Deployment has `seen`. A Rollout with no pod cannot be told from one that is gone.
  void keep_or_remove(SiteItem tenant, const std::string& id) {
    const std::string place = "tenants." + tenant.name();
    const bool is_from_init =
        tenant.has("kubernetes.seen") && (!facts_->has_record || record_->tenants.contains(id));
    if (is_from_init && !facts_->in_cluster.contains(id)) {
      log_->changes.push_back({place, tenant.value, nullptr});
      record_->tenants.erase(id);
      return;
    }
    log_->warnings.push_back(fmt::format(
        "{} is left as it is, because {} {}", place, id,
        facts_->in_cluster.contains(id) ? "could not be surveyed" : "is not in the cluster"));
    facts_->servers->follow_in(place, tenant, *log_);
    merged_.push_back(std::move(tenant));
  }

  void update(SiteItem tenant, SiteItem fresh, const DraftSource& source) {
    const std::string place = "tenants." + tenant.name();
    facts_->servers->rename_in(fresh, tenant);
    if (!record_->tenants.contains(source.id)) {
      record_->tenants[source.id] = presumed_for_tenant(tenant, fresh);
    }
    Written& written = record_->tenants[source.id];
    MergeRules rules = rules_for_tenant(tenant, fresh, source, written);
    take_fit_whole_or_not(place, tenant, fresh, written, *log_, rules);
    merge_workload(place, tenant, fresh, written, rules, *facts_->servers, *log_);
    drop_unused_counts(place, tenant, written, *log_);
    merged_.push_back(std::move(tenant));
  }

  // No other tenant's priority changes. It comes last, unless its class is above some of theirs.
  void rank(SiteItem& tenant) {
    const int own = class_rank_of(tenant);
    int last = 0;
    for (std::size_t at = 0; at < merged_.size(); ++at) {
      last = std::max(last, priority_at(at));
    }
    int priority = last + 1;
    for (const auto& [rank, theirs] : ranks_) {
      priority = rank > own ? std::min(priority, std::max(1, theirs - 1)) : priority;
    }
    for (const auto& [rank, theirs] : ranks_) {
      priority = rank == own && tenant.has("priority") ? theirs : priority;
    }
    if (!tenant.has("priority")) {
      tenant.comments["priority"] = "after the others";
    }
    const bool is_its_place = !tenant.has("priority") && priority == std::ssize(merged_) + 1;
    tenant.set("priority", is_its_place ? Json() : Json(std::to_string(priority)));
    ranks_.emplace_back(own, priority);
  }

  // Without a record, it may be one that the operator deleted so that edgewise leaves it alone.
  void leave_as_it_runs(SiteItem& tenant) const {
    if (tenant.text("scale") == keep_scaling || log_->takes("tenants." + tenant.name())) {
      return;
    }
    tenant.set("scale", keep_scaling);
    tenant.set("pod.min_cpu_request", tenant.at("pod.cpu_request"));
    tenant.comments["scale"] = "the file did not have it, perhaps on purpose";
    tenant.comments["pod.min_cpu_request"] = "all of it, while it is kept";
    log_->warnings.push_back(fmt::format(
        "{0} is added with `scale: keep`, as the file does not show whether you had left it out; "
        "to have it planned, update with --take tenants.{0}",
        tenant.name()));
  }

  void add(SiteItem tenant, const DraftSource& source) {
    fit_to_servers(tenant, *facts_->servers);
    rank(tenant);
    Written& written = record_->tenants[source.id] = written_of(tenant, source);
    if (!facts_->has_record) {
      leave_as_it_runs(tenant);
      written.set_comment("scale", tenant.comment("scale"));
      written.set_comment("pod.min_cpu_request", tenant.comment("pod.min_cpu_request"));
    }
    log_->add_item("tenants." + tenant.name(), tenant);
    merged_.push_back(std::move(tenant));
  }

  const WorkloadFacts* facts_;
  InitRecord* record_;
  UpdateLog* log_;
  std::vector<SiteItem> merged_;
  std::vector<std::pair<int, int>> ranks_;  // of each tenant's class, with its priority in the file
};

// One that has become a tenant is gone from among these.
bool is_other_gone(const WorkloadFacts& facts, const std::string& id) {
  return !facts.in_cluster.contains(id) ||
         std::ranges::count(facts.draft->tenant_sources, id, &DraftSource::id) > 0;
}

}  // namespace

std::string id_of(const Tenant& tenant) {
  return tenant.kubernetes_namespace + '/' + tenant.deployment;
}

std::vector<SiteItem> merge_tenants(const WorkloadFacts& facts, InitRecord& record,
                                    UpdateLog& log) {
  return TenantMerger(facts, record, log).merge();
}

std::vector<SiteItem> merge_other_pods(const WorkloadFacts& facts, InitRecord& record,
                                       UpdateLog& log) {
  const std::vector<SiteItem>& surveyed = facts.fresh->other_pods;
  std::vector<SiteItem> merged;
  for (SiteItem other : facts.mine->other_pods) {
    const std::string place = "other_pods." + other.name();
    const auto found = std::ranges::find(surveyed, other.name(), &SiteItem::name);
    const auto recorded = std::ranges::find_if(
        record.others, [&](const auto& entry) { return entry.second.name == other.name(); });
    if (found != surveyed.end()) {
      const DraftSource& source = facts.draft->other_sources[found - surveyed.begin()];
      SiteItem fresh = *found;
      facts.servers->rename_in(fresh, other);
      if (!record.others.contains(source.id)) {
        record.others[source.id] = {other.name(), presumed_for_other(other, fresh)};
      }
      merge_workload(place, other, fresh, record.others[source.id].written,
                     {.left = source.unknown, .measured = {"cpu"}}, *facts.servers, log);
    } else if (recorded != record.others.end() && is_other_gone(facts, recorded->first)) {
      log.changes.push_back({place, other.value, nullptr});
      record.others.erase(recorded);
      continue;
    } else {
      facts.servers->follow_in(place, other, log);
    }
    merged.push_back(std::move(other));
  }
  for (std::size_t at = 0; at < surveyed.size(); ++at) {
    if (SiteItem other = surveyed[at];
        std::ranges::count(merged, other.name(), &SiteItem::name) == 0) {
      fit_to_servers(other, *facts.servers);
      record.others[facts.draft->other_sources[at].id] = {other.name(), Written(other)};
      log.add_item("other_pods." + other.name(), other);
      merged.push_back(std::move(other));
    }
  }
  return merged;
}

}  // namespace edgewise
