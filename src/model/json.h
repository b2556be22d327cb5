#pragma once

#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgewise {

// Keeps keys in the order written. Include <nlohmann/json.hpp> only where values are touched.
using Json = nlohmann::ordered_json;

// The value of `key`, or at the end of a path of keys; null if one is absent.
const Json& part_of(const Json& object, const char* key);
const Json& part_of(const Json& object, std::initializer_list<const char*> keys);
std::string text_of(const Json& object, std::initializer_list<const char*> keys);  // or empty

// Each throws a ValueError that names `key` if its value is absent or not as asked.
const Json& value_at(const Json& object, const char* key);
double number_at(const Json& object, const char* key, double least, double most);
int integer_at(const Json& object, const char* key, int least, int most);
// A list of `count` numbers, or of any length. A null among them is NaN.
std::vector<double> numbers_at(const Json& object, const char* key,
                               std::optional<std::size_t> count = std::nullopt);
std::vector<double> numbers_at(const Json& object, const char* key, std::size_t count, double least,
                               double most);
std::size_t choice_at(const Json& object, const char* key,
                      const std::vector<std::string_view>& words);

}  // namespace edgewise
