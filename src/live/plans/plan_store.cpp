#include "live/plans/plan_store.h"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "io/text_table.h"
#include "live/plans/config_maps.h"
#include "live/plans/gzip.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr const char* plan_index_key = "index.json";
constexpr const char* plan_number_label = "edgewise/plan";
constexpr std::string_view packed_suffix = ".gz";
constexpr std::size_t most_bytes_of_a_part = 1'000'000;  // a ConfigMap holds 1 MiB

// A plan is kept in up to three ConfigMaps, so that a large report cannot cost it its place.
constexpr const char* plan_part = "";
constexpr const char* report_part = "-report";
constexpr const char* rest_part = "-site";

const char* part_for(const std::filesystem::path& file) {
  if (file == "plan.json") {
    return plan_part;
  }
  return file == "report.html" ? report_part : rest_part;
}

std::string name_of_part(int number, std::string_view part) {
  return fmt::format("{}-{}{}", plan_index_name, number, part);
}

struct PackedPart {
  Json data;
  std::size_t bytes = 0;
  std::vector<std::string> files;
};

// A key may hold no slash.
std::map<std::string, PackedPart> packed_parts(const OutputFiles& files) {
  std::map<std::string, PackedPart> parts;
  for (const auto& [file, text] : files) {
    PackedPart& part = parts[part_for(file)];
    const std::string bytes = gzipped(text);
    const std::string key = boost::replace_first_copy(file.string(), "manifests/", "manifests.");
    part.data[fmt::format("{}{}", key, packed_suffix)] = base64_of(bytes);
    part.bytes += bytes.size();
    part.files.push_back(file);
  }
  return parts;
}

std::filesystem::path file_of_key(const std::string& key) {
  if (!key.ends_with(packed_suffix) || key.find("..") != std::string::npos ||
      key.find('/') != std::string::npos) {
    throw ValueError("it has a key that edgewise did not write");
  }
  const std::string name = key.substr(0, key.size() - packed_suffix.size());
  return name.starts_with("manifests.")
             ? boost::replace_first_copy(name, "manifests.", "manifests/")
             : name;
}

std::string too_large(const PackedPart& part) {
  return fmt::format("{} would take {} kB packed, and a ConfigMap holds {} kB",
                     fmt::join(part.files, ", "), part.bytes / 1000, most_bytes_of_a_part / 1000);
}

}  // namespace

PlanStore::PlanStore(Kubernetes& kubernetes, std::string kubernetes_namespace, Json owners)
    : kubernetes_(&kubernetes),
      namespace_(std::move(kubernetes_namespace)),
      owners_(std::move(owners)) {}

std::string PlanStore::title_of(const std::string& name) const {
  return fmt::format("ConfigMap {}/{}", namespace_, name);
}

void PlanStore::require(const WriteResult& result, const std::string& name) const {
  if (!result.ok()) {
    throw std::runtime_error(
        fmt::format("{}: it cannot be written ({})", title_of(name), result.message));
  }
}

Json PlanStore::read_object(const std::string& name) try {
  return read_config_map(*kubernetes_, namespace_, name);
} catch (const ValueError& error) {
  throw InputError(fmt::format("{}: {}", title_of(name), error.what()));
}

std::optional<PlanIndex> PlanStore::index_in(const Json& object) try {
  index_uid_ = text_of(object, {"metadata", "uid"});
  return object.is_null()
             ? std::nullopt
             : std::optional(plan_index_from_text(text_of(object, {"data", plan_index_key})));
} catch (const ValueError& error) {
  throw InputError(fmt::format(
      "{}: it cannot be read ({}); upgrade edgewise, or delete it to start from the given plan",
      title_of(plan_index_name), error.what()));
}

std::optional<PlanIndex> PlanStore::read_index() {
  return index_in(read_object(plan_index_name));
}

OutputFiles PlanStore::read_part(const std::string& name) try {
  const Json object = read_object(name);
  OutputFiles files;
  for (const auto& [key, value] : part_of(object, "binaryData").items()) {
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(value.get<std::string>());
    files[file_of_key(key)] = gunzipped({bytes.begin(), bytes.end()}, plan_limit_mib << 20);
  }
  return files;
} catch (const ValueError& error) {
  throw InputError(fmt::format("{}: {}", title_of(name), error.what()));
}

StandalonePlan PlanStore::read_plan(const KeptPlan& plan) {
  const std::string name = name_of_part(plan.number, plan_part);
  const OutputFiles files = read_part(name);
  if (!files.contains("plan.json")) {
    throw InputError(fmt::format("{}: it is missing, or has no plan", title_of(name)));
  }
  StandalonePlan read = parse_standalone_plan(files.at("plan.json"), title_of(name));
  if (read.checksum != plan.checksum) {
    throw InputError(fmt::format("{}: it is not the plan that was kept there", title_of(name)));
  }
  return read;
}

OutputFiles PlanStore::read_files(const KeptPlan& plan) {
  read_plan(plan);
  OutputFiles files;
  for (const char* part : {plan_part, report_part, rest_part}) {
    files.merge(read_part(name_of_part(plan.number, part)));
  }
  return files;
}

bool PlanStore::is_whole(const KeptPlan& plan) try {
  read_plan(plan);
  return true;
} catch (const InputError&) {
  return false;
}

PlanIndex PlanStore::change_index(const Change& change) {
  constexpr int most_attempts = 10;
  const std::string collection = config_maps_path(namespace_);
  for (int attempt = 1;; ++attempt) {
    Json object = read_object(plan_index_name);
    PlanIndex index = index_in(object).value_or(PlanIndex());
    change(index);
    index.forget_the_oldest();
    const bool exists = !object.is_null();
    object["metadata"]["name"] = plan_index_name;
    if (!owners_.is_null()) {
      object["metadata"]["ownerReferences"] = owners_;
    }
    object["data"][plan_index_key] = plan_index_text(index);
    // The object carries the resourceVersion that was read.
    const WriteResult result = send_without_lease(
        *kubernetes_, exists
                          ? WriteRequest{"PUT", collection + '/' + plan_index_name, "json", object}
                          : WriteRequest::create(collection, object));
    if (result.status != 409 || attempt == most_attempts) {
      require(result, plan_index_name);
      index_uid_ = text_of(parse_json(result.body), {"metadata", "uid"});
      return index;
    }
  }
}

void PlanStore::write_part(const std::string& name, int number, const Json& packed) {
  const Json owner = {
      {"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"name", plan_index_name}, {"uid", index_uid_}};
  const WriteRequest creation = WriteRequest::create(
      config_maps_path(namespace_), {{"metadata",
                                      {{"name", name},
                                       {"labels", {{plan_number_label, std::to_string(number)}}},
                                       {"ownerReferences", Json::array({owner})}}},
                                     {"binaryData", packed}});
  WriteResult result = send_without_lease(*kubernetes_, creation);
  // An index that has since been deleted may have given out the same number.
  if (const Json old = result.status == 409 ? read_object(name) : Json();
      !part_of(old, {"metadata", "labels", plan_number_label}).is_null()) {
    send_without_lease(*kubernetes_, WriteRequest::remove(creation.path + '/' + name,
                                                          text_of(old, {"metadata", "uid"})));
    result = send_without_lease(*kubernetes_, creation);
  }
  require(result, name);
}

PlanStore::Kept PlanStore::keep(KeptPlan plan, const OutputFiles& files,
                                const std::function<void(PlanIndex&, int number)>& change) {
  const std::map<std::string, PackedPart> parts = packed_parts(files);
  if (parts.at(plan_part).bytes > most_bytes_of_a_part) {
    throw std::runtime_error(fmt::format(
        "the plan is too large to keep: {}; plan with --scale and methods that store less",
        too_large(parts.at(plan_part))));
  }
  plan.number = change_index([](PlanIndex& index) { ++index.last_number; }).last_number;
  plan.kept = std::floor(time_now());
  Kept kept{.number = plan.number};
  for (const auto& [suffix, part] : parts) {
    if (part.bytes > most_bytes_of_a_part) {
      kept.warnings.push_back("not all is kept: " + too_large(part));
    } else {
      write_part(name_of_part(plan.number, suffix), plan.number, part.data);
    }
  }
  change_index([&](PlanIndex& index) {
    // Once a later number is taken, these files count as strays.
    if (index.last_number != plan.number) {
      throw std::runtime_error("another command is storing a plan; run this again");
    }
    index.plans.push_back(plan);
    change(index, plan.number);
  });
  return kept;
}

// The index is read after the list, so that it knows of every writer whose files are listed.
void PlanStore::delete_strays() {
  const std::string collection = config_maps_path(namespace_);
  const Json parts =
      kubernetes_->list_if_allowed(collection + "?labelSelector=" + url_encoded(plan_number_label))
          .items;
  const std::optional<PlanIndex> index = read_index();
  if (!index) {
    return;
  }
  std::set<std::string> in_use{std::to_string(index->last_number)};
  for (const KeptPlan& plan : index->plans) {
    in_use.insert(std::to_string(plan.number));
  }
  for (const Json& part : parts) {
    const std::string name = text_of(part, {"metadata", "name"});
    if (name.starts_with(plan_index_name) &&
        !in_use.contains(text_of(part, {"metadata", "labels", plan_number_label}))) {
      send_without_lease(*kubernetes_, WriteRequest::remove(collection + '/' + name,
                                                            text_of(part, {"metadata", "uid"})));
    }
  }
}

void PlanStore::announce(const std::string& code, const std::string& message, bool is_problem) {
  const JournalEntry entry{
      {"ConfigMap", namespace_, plan_index_name, index_uid_}, code, message, is_problem};
  try {
    const WriteResult result =
        send_without_lease(*kubernetes_, WriteRequest::event(entry, "edgewise"));
    if (!result.ok()) {
      throw std::runtime_error(result.message);
    }
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: no Event was made: {}\n", on_one_line(error.what()));
  }
}

}  // namespace edgewise
