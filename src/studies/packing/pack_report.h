#pragma once

#include "studies/packing/pack_outputs.h"

namespace edgewise::packing {

ReportPage pack_report(const PackResults& results);

}  // namespace edgewise::packing
