#include "survey/metrics/presets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

std::vector<Preset> istio_presets() {
  const Preset sidecar{.name = "istio",
                       .arrivals = "istio_requests_total",
                       .answers = "istio_requests_total",
                       .errors = R"(response_code=~"429|5..")",
                       .histogram = "istio_request_duration_milliseconds",
                       .histogram_units_a_second = 1e3,
                       .matchers = R"(reporter="destination")",
                       .namespace_label = "destination_workload_namespace",
                       .name_label = "destination_workload",
                       .balancer = Balancer::least_requests};
  Preset ambient = sidecar;
  ambient.matchers = R"(reporter="waypoint")";
  return {sidecar, ambient};
}

// Probes and the proxy's own admin port are no demand.
std::vector<Preset> linkerd_presets() {
  return {{.name = "linkerd",
           .arrivals = "request_total",
           .answers = "response_total",
           .errors = R"(status_code=~"429|5..")",
           .histogram = "response_latency_ms",
           .histogram_units_a_second = 1e3,
           .matchers = R"(direction="inbound",target_port!="4191",route_name!="probe")",
           .namespace_label = "namespace",
           .name_label = "deployment",
           .balancer = Balancer::least_requests}};
}

// Since 1.19 the queue-proxy has only histograms, under names that have changed once more. Pushed,
// they name the revision. Scraped, they have only the labels of the scrape.
std::vector<Preset> knative_presets() {
  std::vector<Preset> presets;
  for (const auto& [histogram, count] :
       {std::pair{"kn_serving_invocation_duration_seconds",
                  "kn_serving_invocation_duration_seconds_count"},
        {"kn_queueproxy_app_duration_seconds", "kn_queueproxy_app_duration_seconds_count"}}) {
    Preset preset{.name = "knative",
                  .arrivals = count,
                  .answers = count,
                  .errors = R"(http_response_status_code=~"429|5..")",
                  .histogram = histogram,
                  .matchers = R"(kn_revision_name!="")",
                  .namespace_label = "k8s_namespace_name",
                  .name_label = "kn_revision_name",
                  .series_name = SeriesName::revision};
    presets.push_back(preset);
    preset.matchers = R"(kn_revision_name="")";
    preset.namespace_label = "namespace";
    preset.name_label = "pod";
    preset.series_name = SeriesName::pod;
    presets.push_back(preset);
  }
  // The activator has this one too, for requests that the queue-proxy then counts again.
  Preset served = presets.front();
  served.arrivals = served.answers = "http_server_request_duration_seconds_count";
  served.histogram = "http_server_request_duration_seconds";
  served.matchers =
      R"(kn_revision_name!="",k8s_pod_name!~"activator-.*",job!~"(.*/)?activator.*",container_name!="activator")";
  presets.push_back(served);
  presets.push_back({.name = "knative",
                     .arrivals = "revision_request_count",
                     .answers = "revision_request_count",
                     .errors = R"(response_code=~"429|5..")",
                     .histogram = "revision_request_latencies",
                     .histogram_units_a_second = 1e3,
                     .namespace_label = "namespace_name",
                     .name_label = "revision_name",
                     .series_name = SeriesName::revision});
  return presets;
}

std::vector<Preset> openfaas_presets() {
  const Preset started{.name = "openfaas",
                       .arrivals = "gateway_function_invocation_started",
                       .answers = "gateway_function_invocation_total",
                       .errors = R"(code=~"429|5..")",
                       .histogram = "gateway_functions_seconds",
                       .name_label = "function_name",
                       .series_name = SeriesName::function,
                       .liveness_metric = "gateway_service_count"};
  Preset answered = started;
  answered.arrivals = started.answers;
  return {started, answered};
}

// The Prometheus Operator puts `exported_` before a label that the scraped target has too. The
// plain label then names the gateway's own Service.
std::vector<Preset> with_exported_labels(Preset plain) {
  Preset exported = plain;
  plain.matchers = R"(exported_service="")";
  exported.matchers = R"(exported_service!="")";
  exported.namespace_label = plain.namespace_label.empty() ? "" : "exported_namespace";
  exported.name_label = "exported_service";
  return {plain, exported};
}

std::vector<Preset> nginx_presets() {
  return with_exported_labels(
      {.name = "ingress-nginx",
       .arrivals = "nginx_ingress_controller_requests",
       .answers = "nginx_ingress_controller_requests",
       .errors = R"(status=~"429|5..")",
       .histogram = "nginx_ingress_controller_request_duration_seconds",
       .namespace_label = "namespace",
       .name_label = "service",
       .series_name = SeriesName::service,
       .liveness_metric = "nginx_ingress_controller_config_last_reload_successful",
       .balancer = Balancer::round_robin});
}

std::vector<Preset> traefik_presets() {
  return with_exported_labels({.name = "traefik",
                               .arrivals = "traefik_service_requests_total",
                               .answers = "traefik_service_requests_total",
                               .errors = R"(code=~"429|5..")",
                               .histogram = "traefik_service_request_duration_seconds",
                               .name_label = "service",
                               .series_name = SeriesName::traefik_service,
                               .liveness_metric = "traefik_config_reloads_total",
                               .balancer = Balancer::round_robin});
}

// Envoy counts answers only by class, so a 429 cannot be told from a 404.
std::vector<Preset> envoy_gateway_presets() {
  return {{.name = "envoy-gateway",
           .arrivals = "envoy_cluster_upstream_rq_total",
           .answers = "envoy_cluster_upstream_rq_xx",
           .errors = R"(envoy_response_code_class="5")",
           .histogram = "envoy_cluster_upstream_rq_time",
           .histogram_units_a_second = 1e3,
           .matchers = R"(envoy_cluster_name=~"(httproute|grpcroute|service)/.*")",
           .name_label = "envoy_cluster_name",
           .series_name = SeriesName::envoy_cluster,
           .liveness_metric = "envoy_server_live",
           .balancer = Balancer::least_requests}};
}

// Prometheus 3 writes le="1.0" where earlier ones wrote le="1", and a history may have both.
std::string bucket_matcher(const std::string& bucket) {
  const std::string whole = bucket.ends_with(".0") ? bucket.substr(0, bucket.size() - 2) : bucket;
  return whole.find_first_not_of("0123456789") == std::string::npos
             ? fmt::format(R"(le=~"{}([.]0)?")", whole)
             : fmt::format(R"(le="{}")", bucket);
}

}  // namespace

// Those that count at the pod come first: an ingress misses calls from inside the cluster.
const std::vector<Preset>& all_presets() {
  static const std::vector<Preset> presets = [] {
    std::vector<Preset> all;
    for (const auto of_one_project :
         {istio_presets, linkerd_presets, knative_presets, openfaas_presets, nginx_presets,
          traefik_presets, envoy_gateway_presets}) {
      std::ranges::copy(of_one_project(), std::back_inserter(all));
    }
    return all;
  }();
  return presets;
}

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : all_presets()) {
    if (names.empty() || names.back() != preset.name) {
      names.push_back(preset.name);
    }
  }
  return names;
}

PresetQueries::PresetQueries(const Preset& preset, std::string kubernetes_namespace,
                             const std::vector<DemandPart>& parts)
    : preset_(&preset), namespace_(std::move(kubernetes_namespace)) {
  for (const DemandPart& part : parts) {
    any_part_ += (any_part_.empty() ? "" : "|") + part.pattern;
    const double share = std::round(part.share * 1e6) / 1e6;
    if (const auto same = std::ranges::find(parts_, share, &DemandPart::share);
        same != parts_.end()) {
      same->pattern += '|' + part.pattern;
    } else {
      parts_.push_back({part.pattern, share});
    }
  }
}

bool PresetQueries::is_shared() const {
  return std::ranges::any_of(parts_, [](const DemandPart& part) { return part.share < 1; });
}

std::string PresetQueries::rate_of(std::string_view metric, const std::string& pattern,
                                   std::string_view more_matchers, std::string_view window) const {
  std::vector<std::string> matchers{
      std::string(preset_->matchers),
      preset_->namespace_label.empty()
          ? ""
          : fmt::format(R"({}="{}")", preset_->namespace_label, namespace_),
      fmt::format(R"({}=~"{}")", preset_->name_label, pattern), std::string(more_matchers)};
  std::erase(matchers, "");
  return fmt::format("(rate({}{{{}}}[{}]))", metric, fmt::join(matchers, ","), window);
}

std::string PresetQueries::histogram(std::string_view suffix) const {
  return fmt::format("{}_{}", preset_->histogram, suffix);
}

// A counter has no series until it first counts, also after a restart. That is a true zero while
// the gateway exports other series, and a gap otherwise.
template <typename RateOf>
std::string PresetQueries::sum_over_parts(RateOf rate_of_part) const {
  std::string zero =
      fmt::format("0 * sum(rate({}{{{}}}[2m]))", preset_->arrivals, preset_->matchers);
  if (!preset_->liveness_metric.empty()) {
    zero += fmt::format(" or 0 * count({})", preset_->liveness_metric);
  }
  std::vector<std::string> summands;
  for (const auto& [pattern, share] : parts_) {
    const std::string summand = fmt::format("{} or {}", rate_of_part(pattern), zero);
    summands.push_back(parts_.size() == 1 && share == 1 ? summand
                                                        : fmt::format("{} * ({})", share, summand));
  }
  return fmt::format("{}", fmt::join(summands, " + "));
}

std::string PresetQueries::arrivals() const {
  return sum_over_parts(
      [&](const std::string& pattern) { return "sum" + rate_of(preset_->arrivals, pattern); });
}

std::string PresetQueries::lost() const {
  return sum_over_parts([&](const std::string& pattern) {
    return "sum" + rate_of(preset_->answers, pattern, preset_->errors);
  });
}

std::string PresetQueries::late(const std::string& bucket) const {
  return sum_over_parts([&](const std::string& pattern) {
    return fmt::format("sum{} - sum{}", rate_of(histogram("count"), pattern),
                       rate_of(histogram("bucket"), pattern, bucket_matcher(bucket)));
  });
}

std::string PresetQueries::latency(const std::string& window) const {
  const double units = preset_->histogram_units_a_second;
  return fmt::format("sum{} / sum{}{}", rate_of(histogram("sum"), any_part_, "", window),
                     rate_of(histogram("count"), any_part_, "", window),
                     units == 1 ? "" : fmt::format(" / {}", units));
}

std::string PresetQueries::buckets(const std::string& window) const {
  return "sum by (le) " + rate_of(histogram("bucket"), any_part_, "", window);
}

}  // namespace edgewise
