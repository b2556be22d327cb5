#pragma once

#include "io/output_folder.h"
#include "policy/policy.h"

namespace edgewise {

// `manifests/`: a Kustomize component with the changes that `apply` would make, and the lines that
// make Argo CD and Flux leave the controller's fields alone.
OutputFiles manifest_files(const Site& site, const Policy& policy);

}  // namespace edgewise
