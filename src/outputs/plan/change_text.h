#pragma once

#include <string>

#include "outputs/plan/change_record.h"

// A changed field and its value for people, worded alike by `apply` and by the report.
namespace edgewise {

std::string field_title(const std::string& field);  // "CPU target" for cpuMetric
std::string value_text(const std::string& field, const Json& value);

}  // namespace edgewise
