#include "survey/update/site_update.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "cluster/kubernetes/wake_test_record.h"
#include "io/timestamps.h"
#include "model/spelling.h"
#include "survey/site_survey.h"
#include "survey/update/replace_file.h"
#include "survey/update/workload_merge.h"
#include "survey/update/yaml_rewrite.h"

namespace edgewise {
namespace {

// Any figure will do, as long as idle is not above peak.
void stand_in_for_blank_watts(YamlNode& node) {
  if (node.text == blank_value && (node.key == "idle" || node.key == "peak")) {
    node.text = node.key == "idle" ? "1kW" : "1000kW";
  }
  std::ranges::for_each(node.children, stand_in_for_blank_watts);
}

SiteSettings settings_despite_blanks(YamlNode tree, const std::filesystem::path& path) {
  stand_in_for_blank_watts(tree);
  return read_site_settings(tree, path);
}

SiteSettings settings_of_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) {
    throw InputError(fmt::format("--update: {}: no such file; check the path", path.string()));
  }
  return settings_despite_blanks(load_yaml(path), path);
}

std::string editable_bytes(const std::filesystem::path& path) {
  std::string bytes = bytes_of_file(path);
  if (bytes.find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "{}: it is packed, or in UTF-16, and so cannot be edited in place; save it as UTF-8",
        path.string()));
  }
  return bytes;
}

std::set<std::string> workloads_in(const Inventory& inventory) {
  std::set<std::string> ids;
  for (const auto& [id, deployment] : inventory.deployment_objects) {
    ids.insert(id);
  }
  for (const SurveyedWorkload& workload : inventory.workloads) {
    ids.insert(workload.full_name());
  }
  for (const SurveyedCronJob& cron_job : inventory.cron_jobs) {
    ids.insert(cron_job.id());
  }
  return ids;
}

// A node that is down, or unwell, for now is still one of the site's.
void count_as_up(ClusterNode& node, std::vector<std::string>& warnings) {
  const bool has_failed = wake_test_of(node).result == WakeTest::Result::failed;
  if (!node.is_ready && (has_failed || !node.is_cordoned_by_edgewise)) {
    warnings.push_back(fmt::format(
        "the node {} is not ready, but stays in the file; delete it there if it is gone for good",
        node.name));
    node.is_ready = true;
  }
  Json taints;
  for (const Json& taint : node.taints) {
    const std::string key = text_of(taint, {"key"});
    if (!key.starts_with("node.kubernetes.io/") && !key.ends_with("not-ready")) {
      taints.push_back(taint);
    }
  }
  node.taints = taints;
}

ServerFacts server_facts(const Site& site, Inventory& inventory) {
  ServerFacts facts;
  for (const Server& server : site.servers) {
    facts.nodes_of_group[server.group].push_back(server.name);
  }
  for (ClusterNode& node : inventory.nodes) {
    facts.in_cluster.insert(node.name);
    if (std::ranges::count(site.servers, node.name, &Server::name) > 0) {
      count_as_up(node, inventory.warnings);
    }
  }
  return facts;
}

void check_cluster(const Site& site, const ServerFacts& servers, bool has_recorded_nodes,
                   const std::set<std::string>& workloads, const std::filesystem::path& path) {
  const bool has_a_node = std::ranges::any_of(
      site.servers, [&](const Server& server) { return servers.in_cluster.contains(server.name); });
  const bool has_a_tenant = std::ranges::any_of(
      site.tenants, [&](const Tenant& tenant) { return workloads.contains(id_of(tenant)); });
  // A sister site has the same tenants.
  if (!has_a_node && (has_recorded_nodes || !has_a_tenant)) {
    throw InputError(fmt::format(
        "{}: the cluster has none of its nodes; check the kubeconfig's context, or run `edgewise "
        "init` for a new file",
        path.string()));
  }
}

void set_list(const char* key, const std::vector<SiteItem>& items, Json& root) {
  Json list = Json::array();
  for (const SiteItem& item : items) {
    list.push_back(item.value);
  }
  if (list.empty()) {
    root.erase(key);
  } else {
    root[key] = list;
  }
}

void check_taken(const std::vector<std::string>& taken, const Json& wanted) {
  std::vector<std::string> places = {"queries"};
  for (const char* list : {"servers", "tenants", "other_pods"}) {
    for (const Json& item : part_of(wanted, list)) {
      places.push_back(fmt::format("{}.{}", list, name_of_item(item)));
    }
  }
  for (const std::string& place : taken) {
    if (std::ranges::none_of(places, [&](const std::string& known) {
          return is_at_or_below(place, known) || is_at_or_below(known, place);
        })) {
      throw InputError(fmt::format("--take: '{}': the file has no such place; {}", excerpt(place),
                                   suggest(place, {places.begin(), places.end()})));
    }
  }
}

}  // namespace

EditedSite::EditedSite(std::filesystem::path path)
    : path_(std::move(path)),
      settings_(settings_of_file(path_)),
      bytes_(editable_bytes(path_)),
      source_(bytes_),
      items_(source_),
      record_(read_record(source_, path_)) {}

SurveyOptions EditedSite::survey_options() const {
  SurveyOptions options{.folder = path_.has_parent_path() ? path_.parent_path() : ".",
                        .zone = settings_.site.timezone,
                        .prometheus = settings_.prometheus,
                        .holdout = settings_.holdout};
  if (record_) {
    options.choices = record_->choices;
  }
  if (!record_ || !record_->top.holds("queries.power", items_.top.at("queries.power"))) {
    options.power_query = settings_.site.power_query;
  }
  return options;
}

void EditedSite::tell_of_tenants(SurveyOptions& options, const UpdateLog& log) const {
  const InitRecord record = record_.value_or(InitRecord());
  for (std::size_t at = 0; at < items_.tenants.size(); ++at) {
    const Tenant& tenant = settings_.site.tenants[at];
    const SiteItem& item = items_.tenants[at];
    const auto written = record.tenants.find(id_of(tenant));
    const auto is_operators = [&](const std::string& key) {
      return (written == record.tenants.end() || !written->second.holds(key, item.at(key))) &&
             !log.takes(fmt::format("tenants.{}.{}", tenant.name, key));
    };
    KnownTenant& known = options.known.tenants[id_of(tenant)];
    known = {.name = tenant.name, .slo_s = tenant.slo.latency_s};
    if (item.has("service.idle_cpu") && !item.is_assumed("service.idle_cpu")) {
      known.idle_cores = to_cores(tenant.service.idle_cpu);
    }
    if (!item.has("demand.query") || is_operators("demand.query")) {
      known.own_query = item.has("demand.query") ? tenant.queries.arrivals : "";
      known.has_preset = item.has("queries.lost");
    }
    if (item.has("demand.file")) {
      known.file = options.folder / item.text("demand.file");
    }
    try {
      if (item.has("demand.history") && is_operators("demand.history")) {
        known.history_s = parse_duration(item.text("demand.history"));
      }
      if (item.has("demand.end")) {
        known.end = parse_timestamp(item.text("demand.end"), options.zone);
      }
    } catch (const ValueError& error) {
      throw InputError(
          fmt::format("{}: tenants.{}.demand: {}", path_.string(), tenant.name, error.what()));
    }
  }
  for (const auto& [id, written] : record.tenants) {
    const std::string name = id.substr(id.find('/') + 1);
    if (!options.known.tenants.contains(id) && !log.takes("tenants." + name)) {
      options.known.no_tenants.insert(id);
    }
  }
}

void EditedSite::tell_of_others(SurveyOptions& options, const Inventory& inventory,
                                const UpdateLog& log) const {
  KnownSite& known = options.known;
  for (const SiteItem& other : items_.other_pods) {
    known.other_names.insert(other.name());
  }
  std::set<std::string> unclaimed = known.other_names;
  const InitRecord record = record_.value_or(InitRecord());
  for (const auto& [id, other] : record.others) {
    if (unclaimed.erase(other.name) > 0) {
      known.others[id] = other.name;
    } else if (!log.takes("other_pods." + other.name)) {
      known.no_others.insert(id);
    }
  }
  // Without a record, only its name tells which workload an item is.
  for (const std::string& id : workloads_in(inventory)) {
    const std::string own = id.substr(id.rfind('/') + 1);
    for (const std::string& name : {id.substr(0, id.find('/')) + '.' + own, own}) {
      if (!known.tenants.contains(id) && !known.others.contains(id) && unclaimed.erase(name) > 0) {
        known.others[id] = name;
        known.no_tenants.insert(id);
      }
    }
  }
}

SiteUpdate EditedSite::updated(Inventory inventory, SurveyOptions options,
                               const std::vector<std::string>& taken) const {
  SiteUpdate update{.log = {.taken = taken}};
  UpdateLog& log = update.log;
  InitRecord record = record_.value_or(InitRecord());
  record.choices = options.choices;
  ServerFacts nodes = server_facts(settings_.site, inventory);
  nodes.has_record = record_.has_value();
  const std::set<std::string> workloads = workloads_in(inventory);
  check_cluster(settings_.site, nodes, !record.groups.empty(), workloads, path_);
  const bool lists_cron_jobs = inventory.lists_cron_jobs;
  tell_of_tenants(options, log);
  tell_of_others(options, inventory, log);

  const SiteDraft draft = draft_from_cluster(std::move(inventory), options);
  if (!draft.why_partial.empty()) {
    throw std::runtime_error(
        fmt::format("{} is left as it is, as Prometheus' answer is partial: {}", path_.string(),
                    draft.why_partial));
  }
  const YamlSource drafted(site_draft_text(draft));
  const SiteItems fresh(drafted);
  log.warnings = draft.warnings;
  update.checks = draft.checks;
  nodes.has_pod_metrics = draft.has_pod_metrics;
  const MergedServers servers = merge_servers(items_.servers, fresh.servers, nodes, record, log);
  WorkloadFacts facts{&settings_.site, &items_,   &fresh,          &draft,
                      &servers,        workloads, nodes.has_record};
  for (const auto& [id, other] : record.others) {
    if (!lists_cron_jobs && std::ranges::count(id, '/') > 1) {
      facts.in_cluster.insert(id);
    }
  }

  Json wanted = source_.root().value;
  std::vector<SiteItem> groups;
  for (const MergedServers::Group& group : servers.groups) {
    groups.push_back(group.item);
    if (group.item.is_blank("power")) {
      update.to_fill_in.push_back(fmt::format("servers.{}.power", group.item.name()));
      log.warnings.push_back(fmt::format(
          "the watts of {} are not known, so nothing can be planned until you replace {} in {}",
          flow_yaml(group.item.at("nodes")), blank_value, update.to_fill_in.back()));
    }
  }
  set_list("servers", groups, wanted);
  set_list("tenants", merge_tenants(facts, record, log), wanted);
  set_list("other_pods", merge_other_pods(facts, record, log), wanted);
  if (SiteItem top = items_.top; fresh.top.has("queries.power")) {
    merge_item("", top, fresh.top, record.top, {}, log);
    if (draft.is_power_query_given) {
      record.top.disown("queries.power");
    }
    wanted.update(top.value);
  }
  if (const Json& address = part_of(drafted.root().value, "prometheus");
      !settings_.prometheus && !address.is_null()) {
    log.changes.push_back({"prometheus", nullptr, wanted["prometheus"] = address});
  }
  check_taken(taken, wanted);
  update.bytes = rewritten(wanted, log, record);
  return update;
}

std::string EditedSite::rewritten(const Json& wanted, const UpdateLog& log,
                                  const InitRecord& record) const {
  try {
    settings_despite_blanks(yaml_tree_of(wanted), path_);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{} is left as it is, because with the new facts it would not be valid. Change your value, "
        "or let it give way with --take:\n{}",
        path_.string(),
        boost::replace_all_copy(std::string(error.what()), path_.string() + ":1: ", "")));
  }
  try {
    const YamlSource edited(source_.edited(edits_toward(source_, wanted, log.comments)));
    std::string bytes = with_record(edited, record);
    if (is_same_yaml(YamlSource(bytes).root().value, wanted)) {
      return bytes;
    }
    throw ValueError("it would read differently");
  } catch (const ValueError& error) {
    throw InputError(fmt::format(
        "{} is left as it is, because its YAML cannot be edited in place ({}); write each key as "
        "`key: value`, once",
        path_.string(), error.what()));
  }
}

void EditedSite::write(const SiteUpdate& update) const {
  replace_file(path_, bytes_, update.bytes);
}

}  // namespace edgewise
