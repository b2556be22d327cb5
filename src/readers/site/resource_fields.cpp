#include "readers/site/resource_fields.h"

#include <nlohmann/json.hpp>

#include "model/units.h"

namespace edgewise {

ExtendedResources read_extended_resources(const Field& field) {
  ExtendedResources resources;
  for (const std::string& name : unique_keys(field)) {
    const auto amount = field[name].read([](std::string_view text) { return parse_amount(text); });
    if (name == "cpu" || name == "memory" || name == "pods") {
      field[name].reject("this resource has a key of its own, beside `resources`; use that");
    } else if (amount > 0) {
      resources[name] = *amount;
    }
  }
  return resources;
}

Json extended_resources_to_json(const ExtendedResources& resources) {
  Json json = Json::object();
  for (const auto& [name, amount] : resources) {
    json[name] = format_memory(amount);
  }
  return json;
}

std::map<std::string, std::string> read_texts(const Field& field) {
  std::map<std::string, std::string> texts;
  for (const std::string& key : unique_keys(field)) {
    texts[key] = field[key].text().value_or("");
  }
  return texts;
}

}  // namespace edgewise
