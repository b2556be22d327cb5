#pragma once

#include "cluster/digests.h"
#include "live/writer.h"

namespace edgewise {

inline constexpr const char* original_annotation = "edgewise/original";

// How a Deployment is scaled. Without an HPA, the bounds are equal and the rest is null.
struct ScaleSetting {
  int least = 0;
  int most = 0;
  Json cpu_metric;  // these two as edgewise would write them, so that equal ones compare equal
  Json behavior;

  bool operator==(const ScaleSetting&) const = default;
};

// Where a Deployment's scale is set: its HPA if it has one, and else the Deployment itself.
struct Scalable {
  Subject subject;
  std::string deployment;  // as NAMESPACE/NAME
  Json spec;               // the keys that edgewise may change
  Json original;           // the same before it first did; null if it has not
  UnixTime original_stored = 0;
  ScaleSetting setting;
  bool is_paused = false;

  bool is_hpa() const { return subject.kind != "Deployment"; }
  ScaleSetting original_setting() const;
};

struct LiveDeployment {
  Scalable scalable;
  Millicores cpu_request = 0;  // of a new pod
  bool may_run_twice = true;   // a replacement may start before the old pod stops
};

// These throw ValueError.
LiveDeployment live_deployment_from(const Json& object);
Scalable scalable_hpa_from(const Json& object);

Json normal_cpu_metric(const Json& metric);

// Stores the original settings on the object first, unless they are there.
Writer::Result write_setting(Writer& writer, const Scalable& scalable, const ScaleSetting& setting);
Writer::Result restore_original(Writer& writer, const Scalable& scalable);
Writer::Result forget_original(Writer& writer, const Scalable& scalable);  // and change no setting

}  // namespace edgewise
