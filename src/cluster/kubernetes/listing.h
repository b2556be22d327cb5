#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cluster/kubernetes/client.h"
#include "cluster/kubernetes/core_objects.h"

namespace edgewise {

// Both read the list at `path` a page at a time, and throw ValueError if it is none. `begin` is
// called before the first item, and again if the list has to be read anew.
void for_each_item(Kubernetes& kubernetes, const std::string& path,
                   const std::function<void()>& begin,
                   const std::function<void(std::string_view json)>& visit);

// Each pod's CPU use by NAMESPACE/NAME, from a PodMetricsList. Older samples are left out.
std::unordered_map<std::string, double> pod_cores_at(Kubernetes& kubernetes,
                                                     const std::string& path, UnixTime oldest);

// A list that is read again and again. Only the items that have changed are parsed.
template <typename Object>
class Listing {
 public:
  explicit Listing(Object (*parse)(const Json&)) : parse_(parse) {}

  // The objects stay valid until the next call.
  Views<Object> update(Kubernetes& kubernetes, const std::string& path) {
    Views<Object> views;
    const auto begin = [&] {
      views.clear();
      if (earlier_.empty()) {
        earlier_.swap(present_);
      } else {
        earlier_.merge(present_);
      }
    };
    for_each_item(kubernetes, path, begin, [&](std::string_view json) {
      const std::size_t hash = std::hash<std::string_view>()(json);
      auto known = earlier_.extract(hash);
      const auto entry = known ? present_.insert(std::move(known)).position
                               : present_.emplace(hash, parse_(Json::parse(json))).first;
      views.push_back(&entry->second);
    });
    earlier_.clear();
    return views;
  }

 private:
  Object (*parse_)(const Json&);
  // Both are keyed by the hash of an item's text. If a read fails halfway, they keep their items.
  std::unordered_map<std::size_t, Object> present_;
  std::unordered_map<std::size_t, Object> earlier_;
};

}  // namespace edgewise
