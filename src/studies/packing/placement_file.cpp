#include "studies/packing/placement_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "io/text_file.h"
#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

constexpr std::size_t placement_limit_mib = 64;
constexpr int highest_server_number = 1'000'000'000;

// Takes each workload's server as the parser meets it. The parsed object would hide a repeated
// name, and take quadratic time to build.
class PlacementCollector {
 public:
  explicit PlacementCollector(const std::vector<std::string>& names)
      : placement_(names.size(), packing::unplaced) {
    for (const std::string& name : names) {
      index_of_.emplace(name, index_of_.size());
    }
  }

  // Tells the parser whether to keep what it has read.
  bool meet(int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int deepest = 32;
    if (depth > deepest) {
      throw ValueError(fmt::format("nested deeper than the limit of {}", deepest));
    }
    const bool is_key = event == Json::parse_event_t::key;
    if (depth == 1 && is_key) {
      in_placement_ = parsed == "placement";
    }
    if (depth < 2) {
      return true;
    }
    if (in_placement_ && is_key) {
      name_ = parsed.get<std::string>();
    } else if (in_placement_) {
      take_server(parsed);
    }
    return false;
  }

  const packing::Placement& placement() const { return placement_; }

 private:
  void take_server(const Json& server) {
    const auto fault = [&](std::string_view problem) {
      return ValueError(fmt::format("placement: '{}': {}", excerpt(name_), problem));
    };
    const auto found = index_of_.find(name_);
    if (found == index_of_.end()) {
      throw fault("the usage has no such workload, so remove it if it is gone");
    }
    if (!server.is_number_unsigned() || server > highest_server_number) {
      throw fault("a server is a whole number from 0");
    }
    if (std::exchange(placement_[found->second], server.get<int>()) != packing::unplaced) {
      throw fault("the name is repeated");
    }
  }

  std::unordered_map<std::string, std::size_t> index_of_;
  packing::Placement placement_;
  std::string name_;
  bool in_placement_ = false;
};

}  // namespace

Json placement_to_json(const std::vector<std::string>& names, const packing::Placement& placement) {
  // The names differ, so the search for each key that `json[name]` makes can be left out.
  Json::object_t entries;
  entries.reserve(names.size());
  for (std::size_t workload = 0; workload < names.size(); ++workload) {
    entries.emplace_back(names[workload], placement[workload]);
  }
  return entries;
}

packing::Placement read_placement_file(const std::filesystem::path& path,
                                       const std::vector<std::string>& names) {
  const auto refusal = [&](const std::exception& error) {
    return InputError(
        fmt::format("{}: {}; give what `edgewise pack --json` printed for these workloads",
                    path.string(), error.what()));
  };
  try {
    PlacementCollector collector(names);
    const Json file = Json::parse(read_text(path, placement_limit_mib),
                                  [&](int depth, Json::parse_event_t event, Json& parsed) {
                                    return collector.meet(depth, event, parsed);
                                  });
    if (file.contains("version") && file["version"] != placement_file_version) {
      throw ValueError(
          fmt::format("version: this edgewise reads version {}", placement_file_version));
    }
    if (!value_at(file, "placement").is_object() ||
        packing::count_servers(collector.placement()) == 0) {
      throw ValueError("placement: it places no workload");
    }
    return collector.placement();
  } catch (const ValueError& error) {
    throw refusal(error);
  } catch (const Json::exception& error) {
    throw refusal(error);
  }
}

}  // namespace edgewise
