#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

namespace edgewise {

// Keeps keys in the order written. Include <nlohmann/json.hpp> only where values are touched.
using Json = nlohmann::ordered_json;

// Each throws a ValueError that names `key` if its value is absent or not as asked.
const Json& value_at(const Json& object, const char* key);
double number_at(const Json& object, const char* key, double least, double most);
int integer_at(const Json& object, const char* key, int least, int most);
std::size_t choice_at(const Json& object, const char* key,
                      const std::vector<std::string_view>& words);

}  // namespace edgewise
