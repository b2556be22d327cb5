#include "studies/packing/quota_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/field.h"
#include "model/names.h"
#include "readers/usage/usage_file.h"

namespace edgewise {
namespace {

constexpr int quota_file_version = 1;
constexpr std::size_t most_slices = 1000;
constexpr int most_slice_ticks = 2'000'000;
constexpr int usual_ticks = 100;

// What a slice asks for at each tick: a file's rows, or rates that each last until the next.
struct SliceDemand {
  Field field;
  std::vector<float> rows;
  std::vector<std::pair<int, double>> rates;  // with their first ticks, which rise

  double at(std::size_t tick) const {
    if (!rows.empty()) {
      return rows[tick];
    }
    const auto next =
        std::ranges::upper_bound(rates, static_cast<int>(tick), {}, &std::pair<int, double>::first);
    return next == rates.begin() ? 0 : std::prev(next)->second;
  }
};

// A number, or a share of the pool.
std::optional<double> read_pool_amount(const Field& field, double pool) {
  return field.read([&](std::string_view text) {
    const double amount = text.ends_with('%') ? parse_percent(text) * pool : parse_number(text);
    if (amount < 0 || amount > pool) {
      throw ValueError(
          fmt::format("write an amount from 0 to the pool of {:g}, or a share such as 25%", pool));
    }
    return amount;
  });
}

void read_rate(const Field& field, SliceDemand& demand) {
  const int from = field["from"].integer(0, most_slice_ticks).value_or(0);
  if (!demand.rates.empty() && from <= demand.rates.back().first) {
    field["from"].reject("each rate starts after the one before; give it a later tick");
  }
  demand.rates.emplace_back(
      from, field.required("rate", "10").read(parse_number, "0", "1e15").value_or(0));
}

void read_asks_file(const Field& field, const std::filesystem::path& folder, SliceDemand& demand,
                    std::vector<std::string>& warnings) {
  field.allow_keys({"file", "column", "scale"});
  const auto scale =
      static_cast<float>(field["scale"].read(parse_number, "1e-9", "1e9").value_or(1));
  const auto file = field["file"].text();
  if (!file) {
    return;
  }
  try {
    packing::Usage usage = read_usage(
        {.path = folder / *file, .column = field["column"].text(), .interval_s = 1}, warnings);
    if (usage.workloads() > 1) {
      throw InputError("ambiguous: it has several columns; choose one with `column`");
    }
    require_values(usage, usage.whole(), *file);
    if (const double known = packing::coverage(usage.values); known < 1) {
      warnings.push_back(
          fmt::format("{} has values for {:.4g}% of its ticks; each gap takes the higher of the "
                      "values beside it",
                      field.path(), 100 * known));
    }
    packing::bridge_gaps(usage.values);
    std::ranges::transform(usage.values, std::back_inserter(demand.rows),
                           [&](float value) { return value * scale; });
  } catch (const InputError& error) {
    field["file"].reject(error.what());
  }
}

SliceDemand read_slice_demand(const Field& field, const std::filesystem::path& folder,
                              std::vector<std::string>& warnings) {
  SliceDemand demand{.field = field};
  if (field["file"].present()) {
    read_asks_file(field, folder, demand, warnings);
  } else if (field.present() && !field.is_map() && !field.is_list()) {
    demand.rates.emplace_back(0, field.read(parse_number, "0", "1e15").value_or(0));
  } else {
    for (const Field& step : field.is_list() ? field.items(most_slice_ticks) : std::vector{field}) {
      step.allow_keys({"rate", "from", "file"});
      read_rate(step, demand);
    }
  }
  return demand;
}

// As many as the files have, unless `ticks` asks for fewer.
std::size_t read_ticks(const Field& field, const std::vector<SliceDemand>& demands) {
  const std::optional<int> given = field.integer(1, most_slice_ticks);
  std::size_t longest = 0;
  for (const SliceDemand& demand : demands) {
    longest = std::max(longest, demand.rows.size());
  }
  const std::size_t ticks = given.value_or(longest > 0 ? longest : usual_ticks);
  for (const SliceDemand& demand : demands) {
    if (!demand.rows.empty() && demand.rows.size() < ticks) {
      demand.field["file"].reject(fmt::format(
          "it has {} ticks of {}; give more rows, or set `ticks`", demand.rows.size(), ticks));
    }
  }
  if (ticks * demands.size() > most_slice_ticks) {
    field.reject(
        fmt::format("ticks times slices is past the limit of {}; use fewer", most_slice_ticks));
  }
  return ticks;
}

}  // namespace

packing::QuotaModel read_quota_file(const std::filesystem::path& path,
                                    std::vector<std::string>& warnings) {
  const YamlNode tree = load_yaml(path);
  Problems problems(path);
  const Field root(tree, problems);
  root["version"].integer(quota_file_version, quota_file_version);
  root.allow_keys(
      {"version", "pool", "private", "threshold", "cap", "floor", "ticks", "period", "slices"});

  packing::QuotaModel model;
  packing::QuotaRules& rules = model.rules;
  rules.total = root.required("pool", "1000").read(parse_number, "1e-9", "1e15").value_or(1e15);
  rules.threshold = read_pool_amount(root["threshold"], rules.total).value_or(rules.threshold);
  rules.cap = read_pool_amount(root["cap"], rules.total).value_or(rules.cap);
  rules.floor = read_pool_amount(root["floor"], rules.total).value_or(rules.floor);
  const double usual_share = read_pool_amount(root["private"], rules.total).value_or(0);

  std::vector<SliceDemand> demands;
  const Field slices = root.required("slices", "[{name: video, demand: {rate: 12}}]");
  for (const Field& slice : slices.items(most_slices)) {
    slice.allow_keys({"name", "private", "demand"});
    const std::string name = slice.required("name", "video").read(parse_name).value_or("");
    if (!name.empty() && std::ranges::find(model.names, name) != model.names.end()) {
      slice["name"].reject("the name is repeated; give each slice its own");
    }
    model.names.push_back(name);
    rules.private_shares.push_back(
        read_pool_amount(slice["private"], rules.total).value_or(usual_share));
    demands.push_back(
        read_slice_demand(slice.required("demand", "{rate: 12}"), path.parent_path(), warnings));
  }
  const double all_private =
      std::accumulate(rules.private_shares.begin(), rules.private_shares.end(), 0.0);
  if (all_private > rules.total * (1 + 1e-9)) {
    root["pool"].reject(
        fmt::format("the private shares are part of it and add up to {:g}; lower them, or raise it",
                    all_private));
  }
  const std::size_t ticks = read_ticks(root["ticks"], demands);
  model.period = root["period"].integer(1, most_slice_ticks).value_or(ticks);
  problems.throw_if_any();

  for (std::size_t tick = 0; tick < ticks; ++tick) {
    std::ranges::transform(demands, std::back_inserter(model.asks.emplace_back()),
                           [&](const SliceDemand& demand) { return demand.at(tick); });
  }
  return model;
}

}  // namespace edgewise
