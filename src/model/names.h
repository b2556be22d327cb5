#pragma once

#include <string>
#include <string_view>

namespace edgewise {

// Each parser throws ValueError.

// A tenant's or a server group's name. The rule keeps it plain text in CSV files and spreadsheets.
std::string parse_name(std::string_view text);

std::string parse_namespace(std::string_view text);
std::string parse_deployment(std::string_view text);

// A regular expression for just this Kubernetes name.
std::string name_pattern(std::string_view name);

// The nearest name that Kubernetes accepts: "Web Shop" gives "web-shop". It may be empty.
std::string kubernetes_spelling(std::string_view name);

}  // namespace edgewise
