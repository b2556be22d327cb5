#include "formats/json_text.h"

#include <nlohmann/json.hpp>

#include "formats/timestamps.h"

namespace edgewise {

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json window_to_json(const History& history, const Window& window) {
  return {{"start", format_timestamp(history.start + window.start)},
          {"end", format_timestamp(history.start + window.end)}};
}

}  // namespace edgewise
