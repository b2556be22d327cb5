#include "live/plans/handover.h"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <algorithm>

#include "live/plans/config_maps.h"
#include "live/plans/followed_plan.h"
#include "live/plans/gzip.h"
#include "live/runtime/status_store.h"
#include "model/errors.h"

namespace edgewise {
namespace {

Json controllers_status(Kubernetes& kubernetes, const std::string& kubernetes_namespace) {
  return read_config_map(kubernetes, kubernetes_namespace, status_name);
}

// Empty unless it is that plan. A release may hold its plan as text, or packed.
std::string text_if_it_is(const std::string& checksum, const std::string& value,
                          bool is_binary) try {
  std::string text = value;
  if (is_binary) {
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(value);
    text.assign(bytes.begin(), bytes.end());
    text = text.starts_with("\x1f\x8b") ? gunzipped(text, plan_limit_mib << 20) : text;
  }
  return parse_standalone_plan(text, "").checksum == checksum ? text : "";
} catch (const std::runtime_error&) {
  return "";
}

std::string find_plan_among(const Json& config_maps, const std::string& checksum) {
  for (const Json& object : config_maps) {
    for (const bool is_binary : {false, true}) {
      for (const auto& [key, value] : part_of(object, is_binary ? "binaryData" : "data").items()) {
        std::string text =
            key.starts_with("plan.json") ? text_if_it_is(checksum, value, is_binary) : "";
        if (!text.empty()) {
          return text;
        }
      }
    }
  }
  return "";
}

}  // namespace

std::optional<PlanIndex> followed_index(Kubernetes& kubernetes,
                                        const std::string& kubernetes_namespace) {
  std::string given;
  try {
    given = plan_given_to_controller(kubernetes, kubernetes_namespace);
  } catch (const ValueError&) {
    return std::nullopt;
  }
  std::optional<PlanIndex> index = PlanStore(kubernetes, kubernetes_namespace).read_index();
  if (!given.empty()) {
    index = index.value_or(PlanIndex());
    index->descend_from(given);
  }
  return index;
}

std::string plan_given_to_controller(Kubernetes& kubernetes,
                                     const std::string& kubernetes_namespace) {
  return text_of(controllers_status(kubernetes, kubernetes_namespace), {"data", follows_key});
}

std::optional<std::string> what_the_controller_applies(Kubernetes& kubernetes,
                                                       const std::string& kubernetes_namespace) {
  const Json published =
      Json::parse(text_of(controllers_status(kubernetes, kubernetes_namespace), {"data", "status"}),
                  nullptr, false);
  const Json& applies = part_of(published, {"status", "applies"});
  return applies.is_string() ? std::optional(applies.get<std::string>()) : std::nullopt;
}

void keep_given_plan(PlanStore& store, const std::string& checksum, const std::string& text) {
  const auto make_running = [&](PlanIndex& index, int number) {
    if (index.given == checksum && index.running == 0) {
      KeptPlan& plan = *index.find(number);
      plan.replaced = index.before_given == number ? plan.replaced : index.before_given;
      plan.why = "the operator gave it";
      plan.has_run = true;
      index.running = number;
    }
  };
  const PlanIndex index = store.change_index([&](PlanIndex& changed) {
    changed.descend_from(checksum);
    if (const int number = changed.number_of(checksum); number != 0) {
      make_running(changed, number);
    }
  });
  if (index.running == 0) {
    store.keep({.checksum = checksum, .origin = "given"}, {{"plan.json", text}}, make_running);
  }
}

// A new index goes with the release, as the controller's status does.
StoreHandover::StoreHandover(Kubernetes& kubernetes, const std::string& kubernetes_namespace,
                             PlanIndex seen, std::string checksum, OutputFiles files, Way way)
    : kubernetes_(&kubernetes),
      namespace_(kubernetes_namespace),
      store_(kubernetes, kubernetes_namespace,
             part_of(controllers_status(kubernetes, kubernetes_namespace),
                     {"metadata", "ownerReferences"})),
      seen_(std::move(seen)),
      checksum_(std::move(checksum)),
      files_(std::move(files)),
      way_(way) {}

bool StoreHandover::is_needed() const {
  return seen_.running_checksum() != checksum_ || seen_.applying != 0 || seen_.is_held;
}

void StoreHandover::keep_given_plan_if_found() {
  const std::string text = find_plan_among(
      kubernetes_->list_if_allowed(config_maps_path(namespace_)).items, seen_.given);
  if (!text.empty()) {
    keep_given_plan(store_, seen_.given, text);
  }
}

void StoreHandover::begin() {
  const std::optional<PlanIndex> now = followed_index(*kubernetes_, namespace_);
  if (!now || now->running_checksum() != seen_.running_checksum()) {
    throw std::runtime_error("another plan has taken over meanwhile; run this again");
  }
  if (now->running == 0) {
    keep_given_plan_if_found();
  }
  const auto announce = [&](PlanIndex& index, int number) {
    index.descend_from(seen_.given);
    index.applying = number_ = number;
  };
  // Files that are damaged are written anew, or the controller would refuse the plan.
  const PlanIndex index = store_.read_index().value_or(PlanIndex());
  const int kept = index.number_of(checksum_);
  if (kept != 0 && store_.is_whole(*index.find(kept))) {
    store_.change_index([&](PlanIndex& changed) {
      if (changed.find(kept) == nullptr) {
        throw std::runtime_error("the kept plans have changed meanwhile; run this again");
      }
      announce(changed, kept);
    });
  } else {
    store_.keep({.checksum = checksum_, .origin = "applied", .why = "`apply` did not finish"},
                files_, announce);
  }
}

void StoreHandover::finish() {
  store_.change_index([&](PlanIndex& index) {
    if (index.applying != number_) {
      throw std::runtime_error("the kept plans have changed meanwhile");
    }
    if (way_ == Way::back) {
      index.go_back_to(number_);
    } else {
      index.make_running(number_, "the operator applied it");
      index.find(number_)->was_applied = true;
    }
  });
  store_.announce(way_ == Way::back ? "PlanRolledBack" : "PlanApplied",
                  fmt::format("plan {} is now the running one", number_), false);
  try {
    store_.delete_strays();
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: old plans are not deleted: {}\n", error.what());
  }
}

void StoreHandover::call_off() {
  store_.change_index(
      [&](PlanIndex& index) { index.applying = index.applying == number_ ? 0 : index.applying; });
}

}  // namespace edgewise
