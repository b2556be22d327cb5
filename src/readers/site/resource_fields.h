#pragma once

#include <map>
#include <string>

#include "io/field.h"
#include "model/json.h"

namespace edgewise {

using ExtendedResources = std::map<std::string, std::int64_t>;

// A `resources` key: amounts of anything but CPU, memory and pods, by Kubernetes' names.
ExtendedResources read_extended_resources(const Field& field);
Json extended_resources_to_json(const ExtendedResources& resources);

// A map of texts, such as `labels`.
std::map<std::string, std::string> read_texts(const Field& field);

}  // namespace edgewise
