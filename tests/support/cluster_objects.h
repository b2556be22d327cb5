#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "model/json.h"

namespace edgewise {

// Kubernetes objects for tests. Each takes a JSON merge patch (RFC 7386) for what a test changes.

inline Json patched(const char* object, const std::string& patch) {
  Json json = Json::parse(object);
  json.merge_patch(Json::parse(patch));
  return json;
}

// Ready, with four cores.
inline Json node_json(const std::string& name, const std::string& patch = "{}") {
  Json node = patched(R"({"status": {"allocatable": {"cpu": "4", "memory": "8Gi"},
                                     "conditions": [{"type": "Ready", "status": "True"}]}})",
                      patch);
  node["metadata"]["name"] = name;
  node["metadata"]["labels"]["kubernetes.io/hostname"] = name;
  return node;
}

// Of the Deployment web/shop, on node-1, with one core.
inline Json pod_json(const std::string& patch = "{}") {
  return patched(R"({
    "metadata": {"namespace": "web", "name": "shop-5d8f-x2x2x",
                 "labels": {"app": "shop", "pod-template-hash": "5d8f"},
                 "ownerReferences": [{"kind": "ReplicaSet", "name": "shop-5d8f", "controller": true}]},
    "spec": {"nodeName": "node-1",
             "containers": [{"name": "app", "resources": {"requests": {"cpu": "1"}}}]}})",
                 patch);
}

// web/shop, with two replicas of one core.
inline Json deployment_json(const std::string& patch = "{}") {
  return patched(R"({
    "metadata": {"namespace": "web", "name": "shop"},
    "spec": {"replicas": 2, "template": {"metadata": {"labels": {"app": "shop"}}, "spec": {
      "containers": [{"name": "app", "resources": {"requests": {"cpu": "1"}}}]}}}})",
                 patch);
}

// It scales web/shop from 2 to 10 replicas, at half of their request.
inline Json hpa_json(const std::string& patch = "{}") {
  return patched(R"({
    "metadata": {"namespace": "web", "name": "shop"},
    "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "shop"},
             "minReplicas": 2, "maxReplicas": 10,
             "metrics": [{"type": "Resource", "resource": {
               "name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}}]}})",
                 patch);
}

}  // namespace edgewise
