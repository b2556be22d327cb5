#include "live/runtime/recording.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/json_text.h"
#include "io/text_file.h"
#include "live/runtime/recording_fields.h"
#include "model/errors.h"
#include "policy/controller.h"

namespace edgewise {
namespace {

constexpr int recording_version = 2;

Json decision_to_json(const Decision& decision) {
  Json json = recording::encode(decision);
  for (std::size_t tenant = 0; tenant < decision.tenants.size(); ++tenant) {
    if (const HpaSpec* hpa = decision.tenants[tenant].hpa) {
      json["tenants"][tenant]["target"] = hpa->metrics.front().target;
    }
  }
  return json;
}

Json layout_to_json(const PodLayout& layout) {
  Json json = recording::encode(layout);
  json["kinds"] = recording::encode(layout.fit->kinds());
  json["topologies"] = recording::encode(layout.fit->topologies());
  json["capacities"] = Json::array();
  for (std::size_t node = 0; node < layout.nodes.size(); ++node) {
    json["capacities"].push_back(recording::encode(layout.fit->capacity(node)));
  }
  return json;
}

// The controller does not check the indices in an observation, so those from a file are checked
// here.
void require(bool is_sound) {
  if (!is_sound) {
    throw ValueError("its numbers do not fit together");
  }
}

void check_rules(const std::vector<PodKind>& kinds, const std::vector<Topology>& topologies,
                 std::size_t nodes) {
  const auto check_count = [&](const PodCount& count) {
    require(
        count.topology < topologies.size() &&
        std::ranges::all_of(count.kinds, [&](std::size_t kind) { return kind < kinds.size(); }));
  };
  for (const PodKind& kind : kinds) {
    require(kind.is_open.size() == nodes);
    std::ranges::for_each(kind.anti_affinity, check_count);
    std::ranges::for_each(kind.affinity, check_count);
    std::ranges::for_each(kind.spread, check_count, &SpreadRule::pods);
  }
  for (const Topology& topology : topologies) {
    require(topology.domain_of.size() == nodes &&
            std::ranges::all_of(topology.domain_of, [&](int domain) {
              return domain >= Topology::no_domain && std::cmp_less(domain, nodes);
            }));
  }
}

// One step's observation, which points into the line that it was read from.
class RecordedStep : public PodSource {
 public:
  RecordedStep(const Site& site, const Json& line) : line_(&line), samples_(site.tenants.size()) {
    recording::decode(line.at("tenants"), tenants_);
    recording::decode(line.at("servers"), servers_);
    recording::decode(line.at("nodes"), nodes_);
    require(tenants_.size() == samples_.size() && servers_.size() == site.servers.size() &&
            nodes_.size() >= servers_.size());
    for (const ServerObservation& server : servers_) {
      require(server.pods.size() == tenants_.size());
    }
    for (const NodeObservation& node : nodes_) {
      require(node.mark.stage <= PowerMark::Stage::still_on);
    }
    for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
      const Json& seen = line["tenants"][tenant];
      for (const char* count : {"replicas", "ready", "starting", "pending"}) {
        integer_at(seen, count, 0, most_replicas);
      }
      if (seen.contains("sample")) {
        number_at(seen["sample"], "length_s", 1e-3, day_s);
        recording::decode(seen["sample"], samples_[tenant]);
        tenants_[tenant].sample = &samples_[tenant];
      }
    }
  }

  Observation observation() {
    return {tenants_, servers_, nodes_, line_->at("other_pending").get<int>(), this};
  }

  // If the recorded controller did not look at the pods, this one is shown none.
  const PodLayout& pod_layout() override {
    std::vector<Resources> capacities(nodes_.size());
    std::vector<Topology> topologies;
    std::vector<PodKind> kinds;
    layout_ = {};
    if (const Json& json = part_of(*line_, "pods"); json.is_null()) {
      layout_.nodes.resize(nodes_.size());
    } else {
      capacities.clear();
      recording::decode(json, layout_);
      recording::decode(json.at("capacities"), capacities);
      recording::decode(json.at("topologies"), topologies);
      recording::decode(json.at("kinds"), kinds);
    }
    require(capacities.size() == nodes_.size());
    check_rules(kinds, topologies, nodes_.size());
    check_layout(kinds.size());
    layout_.fit = &fit_.emplace(std::move(capacities), std::move(topologies), std::move(kinds));
    return layout_;
  }

 private:
  void check_layout(std::size_t kinds) const {
    require(layout_.nodes.size() == nodes_.size());
    for (const ServerObservation& node : layout_.nodes) {
      require(node.pods.size() == kinds);
    }
    for (const WorkloadObservation& workload : layout_.workloads) {
      require(!workload.tenant || *workload.tenant < tenants_.size());
    }
    for (const PodObservation& pod : layout_.pods) {
      require(pod.workload < layout_.workloads.size() && pod.kind < kinds &&
              pod.node.value_or(0) < nodes_.size());
    }
  }

  const Json* line_;
  std::vector<TenantSample> samples_;
  std::vector<TenantObservation> tenants_;
  std::vector<ServerObservation> servers_;
  std::vector<NodeObservation> nodes_;
  std::optional<Fit> fit_;
  PodLayout layout_;
};

class RecordingChecker {
 public:
  explicit RecordingChecker(const StandalonePlan& plan) : plan_(&plan) {}

  // A crash may cut a line short, but only the last.
  void take(std::string_view text) {
    if (!fault_of_last_line_.empty()) {
      throw ValueError(fault_of_last_line_);
    }
    ++line_number_;
    const std::optional<Json> line = parse(text);
    if (line && line->contains("state")) {
      start_controller(*line);
    } else if (line && controller_) {
      check_step(*line);
    } else {
      ++result_.skipped;
    }
  }

  int line_number() const { return line_number_; }
  const RecordingCheck& result() const { return result_; }

 private:
  std::optional<Json> parse(std::string_view text) try {
    return parse_json(text);
  } catch (const ValueError& error) {
    if (line_number_ == 1) {
      throw;
    }
    fault_of_last_line_ = error.what();
    return std::nullopt;
  }

  // Another release decides by other rules, so its steps are passed over.
  void start_controller(const Json& line) {
    controller_.reset();
    if (value_at(line, "version") == recording_version &&
        value_at(line, "plan") == plan_->fingerprint) {
      ControlOptions options;
      recording::decode(line.at("options"), options);
      controller_.emplace(plan_->site, plan_->policy, line["state"], options);
    }
  }

  void check_step(const Json& line) {
    RecordedStep step(plan_->site, line);
    Observation observation = step.observation();
    observation.origin = plan_->history_start;
    const Decision& decision =
        controller_->step(observation, number_at(line, "now", -never, never));
    ++result_.steps;
    if (decision_to_json(decision) != value_at(line, "decision") && result_.different++ == 0) {
      result_.first_different_line = line_number_;
    }
  }

  const StandalonePlan* plan_;
  std::optional<Controller> controller_;
  RecordingCheck result_;
  int line_number_ = 0;
  std::string fault_of_last_line_;
};

}  // namespace

Recorder::Recorder(const std::filesystem::path& path) : file_(path, std::ios::app) {
  if (!file_) {
    throw InputError(fmt::format("--record: cannot write {}; name another file", path.string()));
  }
}

void Recorder::start(const StandalonePlan& plan, const ControlOptions& options, const Json& state) {
  const Json line = {{"version", recording_version},
                     {"plan", plan.fingerprint},
                     {"options", recording::encode(options)},
                     {"state", state}};
  file_ << compact_text(line) << '\n' << std::flush;
}

void Recorder::add(const Observation& observation, const PodLayout* layout,
                   const Decision& decision, Seconds now) {
  Json line = {{"now", now},
               {"tenants", recording::encode(observation.tenants)},
               {"servers", recording::encode(observation.servers)},
               {"nodes", recording::encode(observation.nodes)},
               {"other_pending", observation.other_pending}};
  for (std::size_t tenant = 0; tenant < observation.tenants.size(); ++tenant) {
    if (const TenantSample* sample = observation.tenants[tenant].sample) {
      line["tenants"][tenant]["sample"] = recording::encode(*sample);
    }
  }
  if (layout != nullptr) {
    line["pods"] = layout_to_json(*layout);
  }
  line["decision"] = decision_to_json(decision);
  file_ << compact_text(line) << '\n' << std::flush;
}

RecordingCheck check_recording(const StandalonePlan& plan, const std::filesystem::path& path) {
  RecordingChecker checker(plan);
  try {
    TextStream(path).for_each_run_of_lines([&](std::string_view lines) {
      while (!lines.empty()) {
        checker.take(take_line(lines));
      }
    });
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}:{}: {}; give a file that --record wrote", path.string(),
                                 checker.line_number(), error.what()));
  }
  if (checker.result().steps == 0) {
    throw InputError(fmt::format(
        "{}: it has no step under this plan and this release; give the plan that was run",
        path.string()));
  }
  return checker.result();
}

}  // namespace edgewise
