#include "policy/controller_state.h"

#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

// The `forecast` node scaler keeps what all node scalers have in a part of its own.
std::string switch_pointer(const Json& state) {
  return part_of(state, "power").contains("switch") ? "/power/switch" : "/power";
}

// A tenant's budget is kept by whichever of its methods acts on it. A name needs no escaping.
std::vector<Json::json_pointer> budget_pointers(const Json& state, const std::string& tenant) {
  std::vector<Json::json_pointer> pointers;
  for (const std::string& path :
       {"/tenants/" + tenant + "/feedback", switch_pointer(state) + "/feedback/" + tenant,
        "/share/" + tenant}) {
    if (Json::json_pointer pointer(path); state.contains(pointer)) {
      pointers.push_back(std::move(pointer));
    }
  }
  return pointers;
}

void carry_budget(const Json& earlier, const std::string& tenant, Json& fresh) {
  const std::vector<Json::json_pointer> sources = budget_pointers(earlier, tenant);
  if (sources.empty()) {
    return;
  }
  for (const Json::json_pointer& target : budget_pointers(fresh, tenant)) {
    for (const char* debt : {"late", "lost"}) {
      fresh[target][debt] = value_at(earlier[sources.front()], debt);
    }
  }
}

// A forecast's features are on the site's clock, which is the same under every plan.
void carry_memory(const Json& earlier, const std::string& path, Json& fresh) {
  const Json::json_pointer pointer(path);
  if (earlier.contains(pointer) && fresh.contains(pointer) &&
      part_of(earlier[pointer], "end") > part_of(fresh[pointer], "end")) {
    fresh[pointer] = earlier[pointer];
  }
}

}  // namespace

// In version 1 the node scaler counted the boots, and its last entry was the time of the last step.
Json upgraded_state(const Json& state) {
  if (state.is_null() || integer_at(state, "version", 1, controller_state_version) > 1) {
    return state;
  }
  const Json node_switch = state.value(Json::json_pointer(switch_pointer(state)), Json());
  Json upgraded = state;
  upgraded["version"] = controller_state_version;
  upgraded["nodes"] = {{"boots", part_of(node_switch, "boots")}};
  if (const Json& needed = part_of(node_switch, "needed"); needed.is_array() && !needed.empty()) {
    upgraded["time"] = number_at(needed.back(), "time", -never, never);
  }
  return upgraded;
}

Json carried_over(const Json& earlier, Json fresh, Seconds now) {
  const Json learnt = upgraded_state(earlier);
  // Each plan counts time from its own start, so an event keeps the age that it had at the last
  // step.
  const auto shifted = [&](Seconds time) {
    return now - (number_at(learnt, "time", -never, never) - time);
  };
  for (Json boot : part_of(learnt, {"nodes", "boots"})) {
    boot["time"] = shifted(number_at(boot, "time", -never, never));
    fresh["nodes"]["boots"].push_back(std::move(boot));
  }
  const Json tenants = fresh["checks"];
  for (const auto& tenant : tenants.items()) {
    const std::string& name = tenant.key();
    carry_budget(learnt, name, fresh);
    carry_memory(learnt, "/tenants/" + name + "/own/memory", fresh);
    if (const Json& checks = part_of(learnt, {"checks", name.c_str()}); !checks.is_null()) {
      std::vector<Seconds> resets = numbers_at(checks, "resets");
      std::ranges::transform(resets, resets.begin(), shifted);
      fresh["checks"][name].update(
          {{"resets", resets}, {"smooth_rate", value_at(checks, "smooth_rate")}});
    }
  }
  carry_memory(learnt, "/power/memory", fresh);
  return fresh;
}

}  // namespace edgewise
