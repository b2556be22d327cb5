#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cluster/digests.h"

namespace edgewise {

// Both take the body of a list, and throw ValueError if it is none.
void for_each_item(std::string body, const std::function<void(std::string_view json)>& visit);

// Each pod's CPU use by NAMESPACE/NAME, from a PodMetricsList. Older samples are left out.
std::unordered_map<std::string, double> pod_cores_in(std::string body, UnixTime oldest);

// A list that is read again and again. Only the items that have changed are parsed.
template <typename Digest>
class Listing {
 public:
  explicit Listing(Digest (*digest)(const Json&)) : digest_(digest) {}

  // The digests last until the next call.
  Views<Digest> update(std::string body) {
    std::unordered_map<std::size_t, Digest> present;
    Views<Digest> views;
    for_each_item(std::move(body), [&](std::string_view json) {
      const std::size_t hash = std::hash<std::string_view>()(json);
      auto known = by_hash_.extract(hash);
      const auto entry = known ? present.insert(std::move(known)).position
                               : present.emplace(hash, digest_(Json::parse(json))).first;
      views.push_back(&entry->second);
    });
    by_hash_ = std::move(present);
    return views;
  }

 private:
  Digest (*digest_)(const Json&);
  std::unordered_map<std::size_t, Digest> by_hash_;
};

}  // namespace edgewise
