#include "studies/mdp/model_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "io/field.h"
#include "mdp/estimation.h"
#include "readers/demand/demand_file.h"
#include "readers/site/demand_fields.h"

namespace edgewise {
namespace {

class MdpFileReader {
 public:
  explicit MdpFileReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  mdp::Model read(const Field& root) {
    root.allow_keys({"version", "servers", "slot", "tenants"});
    root["version"].choice({"1"});
    slot_s_ = root["slot"].read(parse_duration, "1us", "1d").value_or(1);
    mdp::Model model{
        .servers = root.required("servers", "14").integer(0, most_mdp_servers).value_or(0),
        .slot_s = slot_s_};
    for (const Field& tenant : root.required("tenants", "[{name: shop}]").items(most_tenants)) {
      model.tenants.push_back(read_tenant(tenant));
    }
    return model;
  }

 private:
  static constexpr std::size_t most_tenants = 1000;
  static constexpr int most_requests_a_slot = 100'000;
  static constexpr int longest_queue = 1'000'000'000;
  static constexpr double most_deadline_slots = 1e6;
  static constexpr std::size_t longest_name = 100;

  mdp::Tenant read_tenant(const Field& field) {
    field.allow_keys({"name", "group", "arrivals", "capacity", "queue", "costs", "slo"});
    return {.name = read_name(field.required("name", "shop")),
            .is_static = field["group"].choice({"dynamic", "static"}) == 1,
            .arrivals = read_histogram(field.required("arrivals", "{gaussian: {n: 16, sigma: 2}}")),
            .capacity = read_histogram(field.required("capacity", "[0, 0.5, 0.5]")),
            .queue = field.required("queue", "100").integer(0, longest_queue).value_or(0),
            .costs = read_costs(field.required("costs", "{waiting: 1, server: 2, lost: 5}")),
            .slo = read_requirements(field["slo"])};
  }

  std::string read_name(const Field& field) {
    const auto name = field.text();
    if (!name) {
      return "";
    }
    const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
    if (name->empty() || name->size() > longest_name || std::ranges::any_of(*name, is_control)) {
      field.reject(fmt::format("write a name of 1 to {} bytes on one line", longest_name));
    } else if (name->find_first_of("=+-@") == 0) {
      field.reject("a spreadsheet would take this for a formula; start the name with a letter");
    } else if (!names_.insert(*name).second) {
      field.reject("another tenant has this name; give each its own");
    }
    return *name;
  }

  mdp::Histogram read_histogram(const Field& field) const {
    if (!field.present()) {
      return {};
    }
    if (field.is_list()) {
      return read_probabilities(field);
    }
    if (field.is_map()) {
      std::vector<std::string_view> keys{"gaussian", "file"};
      if (field["file"].present()) {
        std::ranges::copy(demand_option_keys(), std::back_inserter(keys));
      }
      field.allow_keys(keys);
      if (field["gaussian"].present() != field["file"].present()) {
        return field["file"].present() ? read_demand(field) : read_window(field["gaussian"]);
      }
    }
    field.reject(
        "write the probabilities of 0, 1, ... such as [0, 0.5, 0.5]; or one of "
        "{gaussian: {n: 16, sigma: 2}} and {file: demand.csv}");
    return {};
  }

  static double parse_probability(std::string_view text) {
    const double value = text.ends_with('%') ? parse_percent(text) : parse_number(text);
    if (value < 0 || value > 1) {
      throw ValueError(fmt::format("a probability cannot be {}; write a number from 0 to 1",
                                   value < 0 ? "negative" : "above 1"));
    }
    return value;
  }

  static mdp::Histogram read_probabilities(const Field& field) {
    constexpr double typing_slack = 1e-5;  // lets 0.333333 stand for a third
    std::vector<double> weights;
    bool all_read = true;
    for (const Field& item : field.items(most_requests_a_slot + 1)) {
      const auto weight = item.read(parse_probability);
      all_read = all_read && weight;
      weights.push_back(weight.value_or(0));
    }
    if (weights.empty() || !all_read) {
      return {};
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    if (std::abs(sum - 1) > typing_slack) {
      field.reject(fmt::format("the probabilities sum to {:.7g}; make them sum to 1", sum));
      return {};
    }
    return mdp::Histogram(std::move(weights));
  }

  static mdp::Histogram read_window(const Field& field) {
    field.allow_keys({"n", "sigma"});
    const auto n = field.required("n", "16").integer(0, most_requests_a_slot);
    const auto sigma = field.required("sigma", "2").read(parse_number, "1e-9", "1e9");
    return n && sigma ? mdp::gaussian_window(*n, *sigma) : mdp::Histogram();
  }

  mdp::Histogram read_demand(const Field& field) const {
    const DemandOptions options = read_demand_options(field, "UTC", demand_option_keys());
    const auto estimate = [&](std::string_view name) {
      try {
        const Series demand = read_demand_file(folder_ / name, options);
        return mdp::histogram_of_demand(demand, slot_s_, most_requests_a_slot);
      } catch (const InputError& error) {
        throw ValueError(error.what());
      }
    };
    return field["file"].read(estimate).value_or(mdp::Histogram());
  }

  static double parse_cost(std::string_view text) {
    const double cost = parse_number(text);
    if (cost < 0) {
      throw ValueError("a cost cannot be negative; write 0 or more");
    }
    if (cost > 1e30 || (cost > 0 && cost < 1e-30)) {
      throw ValueError("out of range; write 0, or a cost from 1e-30 to 1e30");
    }
    return cost;
  }

  static mdp::Costs read_costs(const Field& field) {
    field.allow_keys({"waiting", "server", "lost", "switch_on", "switch_off"});
    const auto cost = [&](std::string_view key) { return field[key].read(parse_cost).value_or(0); };
    return {.waiting = cost("waiting"),
            .server = cost("server"),
            .lost = cost("lost"),
            .switch_on = cost("switch_on"),
            .switch_off = cost("switch_off")};
  }

  int parse_deadline_slots(std::string_view text) const {
    constexpr double slack = 1e-9;  // 0.3s is 3 slots of 0.1s, despite binary fractions
    const double slots = std::floor(parse_duration(text) / slot_s_ + slack);
    if (slots > most_deadline_slots) {
      throw ValueError(fmt::format(
          "past the limit of {:.0f} slots; shorten it or lengthen the slot", most_deadline_slots));
    }
    return static_cast<int>(slots);
  }

  mdp::Requirements read_requirements(const Field& field) const {
    if (!field.present()) {
      return {};
    }
    constexpr double default_loss = 0.01;
    field.allow_keys({"latency", "late", "loss"});
    const double loss = field["loss"].read(parse_share, "0%", "100%").value_or(default_loss);
    const auto deadline = field.required("latency", "60ms").read([this](std::string_view text) {
      return parse_deadline_slots(text);
    });
    return {.deadline_slots = deadline.value_or(0),
            .late = field["late"].read(parse_share, "0%", "100%").value_or(loss),
            .loss = loss};
  }

  std::filesystem::path folder_;
  Seconds slot_s_ = 1;
  std::set<std::string> names_;
};

}  // namespace

mdp::Model read_mdp_model(const std::filesystem::path& path) {
  const YamlNode root = load_yaml(path);
  Problems problems(path);
  mdp::Model model = MdpFileReader(path.parent_path()).read(Field(root, problems));
  problems.throw_if_any();
  return model;
}

}  // namespace edgewise
