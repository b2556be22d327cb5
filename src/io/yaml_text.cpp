#include "io/yaml_text.h"

#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

void emit_yaml(YAML::Emitter& out, const Json& json) {
  if (json.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      out << YAML::Key << key << YAML::Value;
      emit_yaml(out, value);
    }
    out << YAML::EndMap;
  } else if (json.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : json) {
      emit_yaml(out, item);
    }
    out << YAML::EndSeq;
  } else if (json.is_string() && json.get_ref<const std::string&>().ends_with('\n')) {
    std::string lines = json;
    lines.pop_back();  // a literal block ends with a newline by itself
    out << YAML::Literal << lines;
  } else if (json.is_string()) {
    // Unquoted, a Deployment named 123 or off would not be a string.
    out << YAML::DoubleQuoted << json.get<std::string>();
  } else {
    out << json.dump();
  }
}

}  // namespace

std::string yaml_document(const Json& json) {
  YAML::Emitter out;
  emit_yaml(out, json);
  return std::string(out.c_str()) + '\n';
}

}  // namespace edgewise
