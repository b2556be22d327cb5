#pragma once

#include "live/act/writer.h"

namespace edgewise {

// Removes what Kubernetes itself keeps of edgewise's writes, wherever no record is left. Adds a
// warning for each trace that stays.
void remove_leftover_metadata(Kubernetes& kubernetes, Writer& writer,
                              std::vector<std::string>& warnings);

}  // namespace edgewise
