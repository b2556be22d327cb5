#pragma once

#include "live/act/writer.h"

namespace edgewise {

// Removes edgewise from the managedFields of restored objects, and its records from their
// ReplicaSets. Adds a warning for each removal that fails.
void remove_leftover_metadata(Kubernetes& kubernetes, Writer& writer,
                              std::vector<std::string>& warnings);

}  // namespace edgewise
