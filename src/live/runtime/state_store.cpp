#include "live/runtime/state_store.h"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>
#include <zlib.h>

#include "io/json_text.h"
#include "live/plans/config_maps.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr int live_state_version = 1;
constexpr const char* state_name = "edgewise-state";
constexpr std::size_t most_packed_bytes = 1'000'000;  // a ConfigMap holds 1 MiB
constexpr std::size_t most_state_bytes = 64 << 20;

std::vector<unsigned char> packed(const std::string& text) {
  uLongf size = compressBound(text.size());
  std::vector<unsigned char> bytes(size);
  compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(),
            Z_BEST_SPEED);
  bytes.resize(size);
  return bytes;
}

std::string unpacked(const std::vector<unsigned char>& bytes, uLongf size) {
  std::string text(size, ' ');
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &size, bytes.data(), bytes.size()) !=
      Z_OK) {
    throw ValueError("it is damaged");
  }
  return text;
}

}  // namespace

StoredState load_state(Kubernetes& kubernetes, const std::string& lease_namespace) {
  const Json stored = read_config_map(kubernetes, lease_namespace, state_name);
  if (stored.is_null()) {
    return {};
  }
  if (parse_integer(text_of(stored, {"data", "version"})) > live_state_version) {
    throw ValueError("a later release wrote it");
  }
  const auto size =
      std::min<uLongf>(parse_integer(text_of(stored, {"data", "bytes"})), most_state_bytes);
  return {text_of(stored, {"data", "plan"}),
          parse_json(unpacked(YAML::DecodeBase64(text_of(stored, {"binaryData", "state"})), size))};
}

WriteResult delete_state(Writer& writer, const std::string& lease_namespace) {
  return writer.send_alone(
      WriteRequest::remove(config_maps_path(lease_namespace) + '/' + state_name, ""));
}

WriteResult save_state(Writer& writer, const std::string& lease_namespace, const std::string& plan,
                       Json state) {
  std::string text = state.dump();
  std::vector<unsigned char> bytes = packed(text);
  if (bytes.size() > most_packed_bytes) {
    state["controller"].erase("tenants");
    text = state.dump();
    bytes = packed(text);
  }
  const Json object = {{"metadata", {{"name", state_name}}},
                       {"data",
                        {{"version", std::to_string(live_state_version)},
                         {"plan", plan},
                         {"bytes", std::to_string(text.size())}}},
                       {"binaryData", {{"state", YAML::EncodeBase64(bytes.data(), bytes.size())}}}};
  const WriteResult result = writer.send(
      WriteRequest::merge(config_maps_path(lease_namespace) + '/' + state_name, object));
  return result.status == 404
             ? writer.send(WriteRequest::create(config_maps_path(lease_namespace), object))
             : result;
}

}  // namespace edgewise
