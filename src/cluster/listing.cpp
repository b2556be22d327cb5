#include "cluster/listing.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "formats/timestamps.h"
#include "model/errors.h"

namespace edgewise {
namespace {

template <typename Visit>
void visit_items(std::string& body, Visit visit) try {
  thread_local simdjson::ondemand::parser parser;
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  simdjson::ondemand::document list = parser.iterate(body.data(), body.size(), body.capacity());
  simdjson::ondemand::value items = list["items"];
  if (items.type() == simdjson::ondemand::json_type::null) {
    return;
  }
  for (simdjson::ondemand::object item : items) {
    visit(item);
  }
} catch (const simdjson::simdjson_error& error) {
  throw ValueError(fmt::format("the reply is no list ({})", error.what()));
}

}  // namespace

void for_each_item(std::string body, const std::function<void(std::string_view json)>& visit) {
  visit_items(body, [&](simdjson::ondemand::object& item) {
    const std::string_view json = item.raw_json();
    visit(json.substr(0, json.rfind('}') + 1));
  });
}

std::unordered_map<std::string, double> pod_cores_in(std::string body, UnixTime oldest) {
  const std::string oldest_stamp = format_timestamp(oldest);  // such stamps sort as text
  std::unordered_map<std::string, double> cores;
  visit_items(body, [&](simdjson::ondemand::object& item) {
    simdjson::ondemand::object metadata = item["metadata"];
    const std::string_view name = metadata["name"];
    const std::string_view kubernetes_namespace = metadata["namespace"];
    if (std::string_view(item["timestamp"]) < oldest_stamp) {
      return;
    }
    double& sum = cores[fmt::format("{}/{}", kubernetes_namespace, name)];
    for (simdjson::ondemand::object container : item["containers"]) {
      sum += parse_quantity(container["usage"]["cpu"]);
    }
  });
  return cores;
}

}  // namespace edgewise
