#include "live/plans/config_maps.h"

#include <fmt/format.h>

#include "io/json_text.h"
#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {

std::string config_maps_path(const std::string& kubernetes_namespace) {
  return fmt::format("/api/v1/namespaces/{}/configmaps", kubernetes_namespace);
}

Json read_config_map(Kubernetes& kubernetes, const std::string& kubernetes_namespace,
                     const std::string& name) {
  const HttpResponse response =
      kubernetes.send({.url = config_maps_path(kubernetes_namespace) + '/' + url_encoded(name)});
  if (response.status == 404) {
    return nullptr;
  }
  if (response.status == 403) {
    throw ValueError("reading it is forbidden; grant `get` on ConfigMaps there");
  }
  if (response.status != 200) {
    throw std::runtime_error(fmt::format("reading the ConfigMap {}/{} gives {}",
                                         kubernetes_namespace, name, response.status));
  }
  return parse_json(response.body);
}

Json owner_references(Kubernetes& kubernetes, const std::string& kubernetes_namespace,
                      const std::string& owner) try {
  const std::string uid =
      text_of(read_config_map(kubernetes, kubernetes_namespace, owner), {"metadata", "uid"});
  if (uid.empty()) {
    throw ValueError("there is none; name one that exists");
  }
  return Json::array(
      {{{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"name", owner}, {"uid", uid}}});
} catch (const ValueError& error) {
  throw InputError(fmt::format("--owner: the ConfigMap {}/{}: {}", kubernetes_namespace,
                               excerpt(owner), error.what()));
}

}  // namespace edgewise
