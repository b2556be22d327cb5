#include "survey/update/presumed_record.h"

#include <fmt/format.h>

#include <regex>

namespace edgewise {
namespace {

class Presumption {
 public:
  Presumption(const SiteItem& item, const SiteItem& fresh) : item_(&item), fresh_(&fresh) {
    for (const std::string& key : fresh.keys()) {
      if (is_same_yaml(item.at(key), fresh.at(key))) {
        credit(key);
      } else {
        written.disown(key);
      }
    }
  }

  // A key or a section, as the file has it or lacks it, is `init`'s.
  void credit(const std::string& place) {
    for (const SiteItem* source : {item_, fresh_}) {
      for (const std::string& key : source->keys()) {
        if (is_at_or_below(key, place)) {
          written.set(key, item_->at(key));
          written.set_comment(key, fresh_->comment(key));
        }
      }
    }
  }
  void credit_with_comment(const std::string& key) {
    credit(key);
    written.set_comment(key, item_->comment(key));
  }
  void credit_if_absent(std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (!item_->has(key)) {
        credit(key);
      }
    }
  }

  Written written;

 private:
  const SiteItem* item_;
  const SiteItem* fresh_;
};

bool is_more_than_found(const SiteItem& item, const std::string& key, const Json& found) try {
  return found.is_string() &&
         parse_quantity(item.text(key)) > parse_quantity(found.get<std::string>());
} catch (const ValueError&) {
  return false;
}

// A cost that was edited has left the interval in its comment.
bool has_cost_from_init(const SiteItem& tenant) {
  constexpr std::size_t longest = 100;
  const std::string key = "service.cpu_per_request";
  const std::string comment = tenant.comment(key).substr(0, longest);
  static const std::regex interval(R"(measured; 95% interval ([0-9.e+-]+) to ([0-9.e+-]+) ms)");
  std::smatch ends;
  if (!std::regex_match(comment, ends, interval)) {
    return comment == "ASSUMED: see edgewise calibrate" && tenant.text(key) == "20ms";
  }
  const double cost_ms =
      parse_number(fmt::format("{:.3g}", 1e3 * parse_duration(tenant.text(key))));
  return cost_ms >= std::atof(ends.str(1).c_str()) && cost_ms <= std::atof(ends.str(2).c_str());
}

// The checksums show whether it is the cluster that has changed.
void credit_what_was_seen(const SiteItem& tenant, const SiteItem& fresh, Presumption& presumed) {
  const auto has_changed = [&](const char* part) {
    return part_of(tenant.at("kubernetes.seen"), part) !=
           part_of(fresh.at("kubernetes.seen"), part);
  };
  presumed.credit("kubernetes.seen");
  presumed.credit_if_absent({"kubernetes.budget"});
  if (has_changed("pod")) {
    for (const char* key : {"pod.cpu_request", "pod.cpu_limit", "pod.memory", "pod.resources",
                            "pod.guaranteed", "kubernetes.containers"}) {
      presumed.credit(key);
    }
    if (is_more_than_found(tenant, "pod.min_cpu_request", fresh.at("pod.cpu_request"))) {
      presumed.credit("pod.min_cpu_request");
    }
  }
  if (has_changed("hpa")) {
    for (const char* key :
         {"current", "kubernetes.hpa", "kubernetes.min_replicas", "kubernetes.cpu_metric",
          "kubernetes.container", "kubernetes.container_share"}) {
      presumed.credit(key);
    }
    if (tenant.at("replicas.min") == tenant.at("kubernetes.min_replicas")) {
      presumed.credit("replicas.min");
    }
  }
}

}  // namespace

Written presumed_for_group(const SiteItem& group, const SiteItem& fresh) {
  Presumption presumed(group, fresh);
  presumed.credit_if_absent({"labels", "resources"});
  // No plan may count on more than a server has.
  for (const char* key : {"cpu", "memory"}) {
    if (is_more_than_found(group, key, fresh.at(key))) {
      presumed.credit(key);
    }
  }
  if (!group.name().starts_with("always-on-")) {
    presumed.credit_if_absent({"keep_on"});
  }
  if (group.has("keep_on") && group.comment("keep_on") != fresh.comment("keep_on")) {
    presumed.written.disown("keep_on");
  }
  if (!group.has("keep_on") && !group.has("boot")) {
    presumed.written.disown("boot");
  }
  if (group.is_assumed("boot") && group.text("boot") == "3m") {
    presumed.credit_with_comment("boot");
  }
  if (group.is_blank("power")) {
    presumed.credit_with_comment("power");
  }
  return presumed.written;
}

Written presumed_for_tenant(const SiteItem& tenant, const SiteItem& fresh) {
  Presumption presumed(tenant, fresh);
  presumed.credit_if_absent(
      {"servers", "anti_affinity", "topology_spread", "min_available", "drain", "scale"});
  if (tenant.has("kubernetes.seen")) {
    credit_what_was_seen(tenant, fresh, presumed);
  }
  if (tenant.comment("observed") == "in the fitted window") {
    presumed.credit("observed");
    presumed.credit_if_absent({"replica_history"});
  }
  if (has_cost_from_init(tenant)) {
    presumed.credit_with_comment("service.cpu_per_request");
  }
  // The survey may have been given these from the file, so that they agree proves nothing.
  presumed.written.disown("demand.query");
  presumed.written.disown("demand.history");
  return presumed.written;
}

Written presumed_for_other(const SiteItem& other, const SiteItem& fresh) {
  Presumption presumed(other, fresh);
  presumed.credit_if_absent({"servers"});
  return presumed.written;
}

}  // namespace edgewise
