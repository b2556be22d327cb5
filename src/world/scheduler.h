#pragma once

#include <optional>
#include <span>

#include "model/plant.h"
#include "model/site.h"

namespace edgewise {

// Where Kubernetes' scheduler puts a pod: on the server with room that is least allocated (the mean
// of its CPU and memory shares; ties by name). Nothing if it stays Pending.
std::optional<std::size_t> choose_server(std::span<const Server> servers,
                                         std::span<const ServerObservation> states,
                                         const Resources& pod);

}  // namespace edgewise
