#pragma once

#include <vector>

#include "survey/update/yaml_source.h"

namespace edgewise {

// The fewest edits after which the source reads as `wanted`. An alias stays if it still gives the
// wanted value, and an anchor that is removed moves to its first alias.
//
// `comments` has those to write or, if empty, to remove. Any other stays, even if its key goes.
// Only an item of a list takes its comments with it.
std::vector<YamlSource::Edit> edits_toward(const YamlSource& source, const Json& wanted,
                                           const YamlComments& comments);

// On one line.
std::string flow_yaml(const Json& value);

}  // namespace edgewise
