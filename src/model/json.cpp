#include "model/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {

const Json& part_of(const Json& object, const char* key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

const Json& part_of(const Json& object, std::initializer_list<const char*> keys) {
  const Json* part = &object;
  for (const char* key : keys) {
    part = &part_of(*part, key);
  }
  return *part;
}

std::string text_of(const Json& object, std::initializer_list<const char*> keys) {
  const Json& part = part_of(object, keys);
  return part.is_string() ? part.get<std::string>() : "";
}

const Json& value_at(const Json& object, const char* key) {
  if (!object.contains(key)) {
    throw ValueError(fmt::format("{}: missing", key));
  }
  return object[key];
}

double number_at(const Json& object, const char* key, double least, double most) {
  const Json& value = value_at(object, key);
  if (!value.is_number() || value.get<double>() < least || value.get<double>() > most) {
    throw ValueError(fmt::format("{}: '{}': write a number from {} to {}", key,
                                 excerpt(value.dump()), least, most));
  }
  return value.get<double>();
}

int integer_at(const Json& object, const char* key, int least, int most) {
  const double value = number_at(object, key, least, most);
  if (value != std::floor(value)) {
    throw ValueError(fmt::format("{}: '{}': write a whole number", key, value));
  }
  return static_cast<int>(value);
}

std::vector<double> numbers_at(const Json& object, const char* key,
                               std::optional<std::size_t> count) {
  const Json& list = value_at(object, key);
  if (!list.is_array() || list.size() != count.value_or(list.size())) {
    throw ValueError(count ? fmt::format("{}: write a list of {} numbers", key, *count)
                           : fmt::format("{}: write a list of numbers", key));
  }
  std::vector<double> numbers;
  numbers.reserve(list.size());
  for (const Json& value : list) {
    if (!value.is_number() && !value.is_null()) {
      throw ValueError(fmt::format("{}: '{}': write a number", key, excerpt(value.dump())));
    }
    numbers.push_back(value.is_null() ? std::nan("") : value.get<double>());
  }
  return numbers;
}

std::vector<double> numbers_at(const Json& object, const char* key, std::size_t count, double least,
                               double most) {
  std::vector<double> numbers = numbers_at(object, key, count);
  if (!std::ranges::all_of(numbers, [&](double one) { return one >= least && one <= most; })) {
    throw ValueError(
        fmt::format("{}: write a list of {} numbers from {} to {}", key, count, least, most));
  }
  return numbers;
}

std::size_t choice_at(const Json& object, const char* key,
                      const std::vector<std::string_view>& words) {
  const Json& value = value_at(object, key);
  const std::string word = value.is_string() ? value.get<std::string>() : value.dump();
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    throw ValueError(
        fmt::format("{}: '{}': unknown value; {}", key, excerpt(word), suggest(word, words)));
  }
  return found - words.begin();
}

}  // namespace edgewise
