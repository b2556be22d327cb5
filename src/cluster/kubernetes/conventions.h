#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/json.h"

namespace edgewise {

// Kubernetes' own rules, on its objects as JSON.

template <typename Object>
using Views = std::vector<const Object*>;

template <typename Object>
Views<Object> views_of(const std::vector<Object>& objects) {
  Views<Object> views;
  views.reserve(objects.size());
  for (const Object& object : objects) {
    views.push_back(&object);
  }
  return views;
}

std::string name_of(const Json& object);
std::string namespace_of(const Json& object);
std::string full_name_of(const Json& object);  // NAMESPACE/NAME
std::string annotation_of(const Json& object, const char* key);
std::string label_of(const Json& object, const char* key);
const Json& controller_of(const Json& object);  // its owner reference; null if it has none

// A quantity times `units`. Throws ValueError.
std::optional<std::int64_t> amount_of(const Json& resources, const char* name, double units = 1);

// A number of pods, or a percentage of `whole` rounded up or down. Throws ValueError.
int pods_in(const Json& amount, int whole, bool rounds_up);

// A null selector selects nothing, and an empty one everything.
bool selects(const Json& label_selector, const Json& labels);
bool has_labels(const Json& wanted, const Json& labels);
bool selects_node(const Json& node_selector, const std::string& name, const Json& labels);

// A taint with PreferNoSchedule keeps no pod off.
bool tolerates(const Json& tolerations, const Json& taint);
bool tolerates_a_cordon(const Json& tolerations);

}  // namespace edgewise
