#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "readers/site/prometheus_fields.h"

namespace edgewise {

// A site file in the making, with a word on where each value came from.

inline constexpr std::string_view assumed_mark = "ASSUMED: ";
inline constexpr const char* blank_value = "FILL_IN";
inline constexpr std::string_view shared_power_note = "as for the servers of this size above";

struct DraftEntry {
  std::string key;
  std::string value;  // as YAML; empty if it has `entries`
  std::string comment;
  std::vector<DraftEntry> entries;
};
using DraftItem = std::vector<DraftEntry>;  // a server group, a tenant or another workload

DraftEntry assumed_entry(std::string key, std::string value, std::string_view why);
// For a value that cannot even be assumed. Reading the file fails until the user has replaced it.
DraftEntry entry_to_fill_in(std::string key, std::string value, std::string_view what);

// Any text, as a YAML string on one line.
std::string yaml_string(std::string_view text);
std::string yaml_list(const std::vector<std::string>& texts);
std::string yaml_map(const std::map<std::string, std::string>& texts);
std::string yaml_amounts(const std::map<std::string, std::int64_t>& amounts);

// How a site file in `folder` names a file that was given on the command line.
std::string path_seen_from(const std::filesystem::path& folder, const std::filesystem::path& file);

// Leaves out the credentials, and says how to give them. Its paths are made relative to `folder`.
DraftEntry prometheus_entry(const PrometheusSettings& settings,
                            const std::filesystem::path& folder);

// A tenant's fitted service beside production, in the held-out window.
struct HeldOutCheck {
  struct Figure {
    double predicted = 0;
    double observed = 0;
  };

  std::string tenant;
  Figure mean_latency_s;
  Seconds slo_latency_s = 0;
  std::optional<Figure> within;  // if the histogram has an edge there
};

// What an update must know of how a tenant, or an item of `other_pods`, was drafted.
struct DraftSource {
  std::string id;                  // of its workload, as in KnownSite
  std::set<std::string> unknown;   // the keys or sections for which the survey had no data
  std::set<std::string> measured;  // keys that are usually exact, but here rest on a measurement
  bool is_query_given = false;
  bool is_under_a_plan = false;
  bool has_new_cost = false;
  bool is_floor_unmeasured = false;  // so it is only the least that the cluster admits
};

struct SiteDraft {
  DraftItem top;
  std::vector<DraftItem> servers;
  std::vector<DraftItem> tenants;
  std::vector<DraftItem> other_pods;
  std::vector<HeldOutCheck> checks;
  std::vector<std::string> warnings;
  // Only if a cluster was read. The first two are in the order of their lists.
  std::vector<DraftSource> tenant_sources;
  std::vector<DraftSource> other_sources;
  bool has_pod_metrics = false;
  bool is_power_query_given = false;
  std::string why_partial;  // if an answer of Prometheus was
};

// A line of the file, with its end.
std::string with_comment(const std::string& line, const std::string& comment);

std::string site_draft_text(const SiteDraft& draft);

// The places of the entries that are marked so, such as tenants.shop.slo.
std::vector<std::string> assumed_in(const SiteDraft& draft);
std::vector<std::string> to_fill_in(const SiteDraft& draft);

}  // namespace edgewise
