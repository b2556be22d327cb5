#include "cluster/kubernetes/listing.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "io/timestamps.h"
#include "model/errors.h"

namespace edgewise {
namespace {

std::string continue_token(simdjson::ondemand::value metadata) {
  std::string_view token;
  return metadata["continue"].get(token) == simdjson::SUCCESS ? std::string(token) : "";
}

// Gives the token for the next page, which is empty after the last.
template <typename Visit>
std::string visit_page(std::string& body, const Visit& visit) try {
  thread_local simdjson::ondemand::parser parser;
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  simdjson::ondemand::document list = parser.iterate(body.data(), body.size(), body.capacity());
  std::string token;
  bool has_items = false;
  for (simdjson::ondemand::field field : list.get_object()) {
    const std::string_view key = field.unescaped_key();
    simdjson::ondemand::value value = field.value();
    has_items = has_items || key == "items";
    if (value.type() == simdjson::ondemand::json_type::null) {
      continue;
    }
    if (key == "metadata") {
      token = continue_token(value);
    } else if (key == "items") {
      for (simdjson::ondemand::object item : value) {
        visit(item);
      }
    }
  }
  if (!has_items) {
    throw ValueError("the reply is no list (it has no `items`)");
  }
  return token;
} catch (const simdjson::simdjson_error& error) {
  throw ValueError(fmt::format("the reply is no list ({})", error.what()));
}

template <typename Visit>
void visit_items(Kubernetes& kubernetes, const std::string& path,
                 const std::function<void()>& begin, const Visit& visit) {
  kubernetes.read_pages(
      path, {.begin = begin, .read = [&](std::string body) { return visit_page(body, visit); }});
}

}  // namespace

void for_each_item(Kubernetes& kubernetes, const std::string& path,
                   const std::function<void()>& begin,
                   const std::function<void(std::string_view json)>& visit) {
  visit_items(kubernetes, path, begin, [&](simdjson::ondemand::object& item) {
    const std::string_view json = item.raw_json();
    visit(json.substr(0, json.rfind('}') + 1));
  });
}

std::unordered_map<std::string, double> pod_cores_at(Kubernetes& kubernetes,
                                                     const std::string& path, UnixTime oldest) {
  const std::string oldest_stamp = format_timestamp(oldest);  // such stamps sort as text
  std::unordered_map<std::string, double> cores;
  const auto begin = [&] { cores.clear(); };
  visit_items(kubernetes, path, begin, [&](simdjson::ondemand::object& item) {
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
