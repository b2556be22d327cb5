#include "outputs/readings/service_summary.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text_table.h"

namespace edgewise {
namespace {

struct ServiceFigure {
  const char* key;
  const char* json_key;
  std::optional<Estimate> estimate;
  std::string (*spell)(double);
};

std::string spell_duration(Seconds duration) {
  return format_duration(std::stod(fmt::format("{:.3g}", std::round(duration * 1e6) / 1e6)));
}

std::string spell_cv(double cv) {
  return fmt::format("{:.2f}", cv);
}

std::vector<ServiceFigure> service_figures(const ServiceEstimate& service) {
  std::vector<ServiceFigure> figures = {
      {"cpu_per_request", "cpu_per_request_s", service.cpu_per_request_s, spell_duration},
      {"cv", "cv", service.cv, spell_cv},
      {"io_wait", "io_wait_s", service.io_wait_s, spell_duration},
      {"io_cv", "io_cv", service.io_cv, spell_cv},
      {"idle_cpu", "idle_cores", service.idle_cores,
       [](double cores) { return format_cpu(std::llround(1e3 * cores)); }}};
  std::erase_if(figures, [](const ServiceFigure& figure) { return !figure.estimate; });
  return figures;
}

}  // namespace

Json service_keys(const ServiceEstimate& service) {
  Json keys;
  for (const ServiceFigure& figure : service_figures(service)) {
    keys[figure.key] = figure.spell(figure.estimate->value);
  }
  if (service.concurrency) {
    keys["concurrency"] = std::to_string(*service.concurrency);
  }
  if (service.queue) {
    keys["queue"] = std::to_string(*service.queue);
  }
  if (service.timeout_s) {
    keys["timeout"] = format_duration(*service.timeout_s);
  }
  if (service.balancer) {
    keys["balancer"] = balancer_names()[static_cast<std::size_t>(*service.balancer)];
  }
  return keys;
}

Json service_summary(const ServiceEstimate& service) {
  Json estimates;
  for (const ServiceFigure& figure : service_figures(service)) {
    const auto& [value, interval] = *figure.estimate;
    estimates[figure.json_key] = {{"value", value}, {"ci95", interval ? Json(*interval) : Json()}};
  }
  return {{"version", 1},
          {"service", service_keys(service)},
          {"estimates", estimates},
          {"warnings", service.warnings}};
}

std::string service_summary_text(const ServiceEstimate& service) {
  TextTable table{.headings = {"Key", "Estimate", "95% from", "to"}};
  for (const ServiceFigure& figure : service_figures(service)) {
    const auto& [value, interval] = *figure.estimate;
    table.rows.push_back({figure.key, figure.spell(value),
                          interval ? figure.spell(interval->first) : "",
                          interval ? figure.spell(interval->second) : ""});
  }
  const Json keys = service_keys(service);
  std::vector<std::string> pairs;
  for (const auto& [key, value] : keys.items()) {
    pairs.push_back(fmt::format("{}: {}", key, value.get<std::string>()));
  }
  return fmt::format("{}\nFor the site file:\n  service: {{{}}}\n", to_text(table),
                     fmt::join(pairs, ", "));
}

}  // namespace edgewise
