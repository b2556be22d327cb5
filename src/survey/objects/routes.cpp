#include "survey/objects/routes.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <boost/algorithm/string/find_format.hpp>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/formatter.hpp>
#include <span>

#include "model/names.h"

namespace edgewise {
namespace {

using Shares = std::map<std::string, double>;

// Traefik writes one dash for each run of anything but letters and digits.
std::string traefik_spelling(const std::string& name) {
  const auto is_sign = [](unsigned char c) { return std::isalnum(c) == 0; };
  return boost::find_format_all_copy(name, boost::token_finder(is_sign, boost::token_compress_on),
                                     boost::const_formatter("-"));
}

std::string hash_of_match(const std::string& match) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(match.data()), match.size(), hash.data());
  return fmt::format("{:02x}", fmt::join(std::span(hash).first(10), ""));
}

// Empty if the backend is no Service.
std::string service_of(const Json& backend, const Json& route) {
  const std::string kind = text_of(backend, {"kind"});
  const std::string space = text_of(backend, {"namespace"});
  return kind.empty() || kind == "Service"
             ? (space.empty() ? namespace_of(route) : space) + '/' + text_of(backend, {"name"})
             : "";
}

Shares shares_by_weight(const Json& backends, const Json& route) {
  Shares shares;
  double all = 0;
  for (const Json& backend : backends) {
    const Json& given = part_of(backend, "weight");
    const double weight = given.is_number() ? given.get<double>() : 1;
    shares[service_of(backend, route)] += weight;
    all += weight;
  }
  for (auto& [service, share] : shares) {
    share = all > 0 ? share / all : 0;
  }
  return shares;
}

// These are what an Ingress gives, and what the other kinds of route do where they name a Service.
void add_service_routes(const Json& service, std::vector<Route>& routes) {
  const Shares all{{full_name_of(service), 1}};
  std::string ports = "[0-9]{1,5}";
  for (const Json& port : part_of(service, {"spec", "ports"})) {
    if (const std::string name = text_of(port, {"name"}); !name.empty()) {
      ports += '|' + traefik_spelling(name);
    }
  }
  const std::string dashed = traefik_spelling(full_name_of(service));
  routes.push_back({SeriesName::service, name_pattern(name_of(service)), all});
  routes.push_back(
      {SeriesName::traefik_service, fmt::format("{}-({})@kubernetes.*", dashed, ports), all});
  routes.push_back({SeriesName::traefik_service,
                    fmt::format("({0}-http|.*-svc-{0})-[0-9]+@kubernetesgateway", dashed), all});
  routes.push_back(
      {SeriesName::envoy_cluster, fmt::format("service/{}/.*", full_name_of(service)), all});
}

// A rule with one Service is named after its route and a hash of its match or, with `safeNaming`,
// its place. One with several names each Service.
void add_ingress_routes(const Json& route, std::vector<Route>& routes) {
  const Json& rules = part_of(route, {"spec", "routes"});
  const std::string stem = fmt::format("{}_{}", namespace_of(route), name_pattern(name_of(route)));
  std::map<Shares, std::vector<std::pair<std::string, std::size_t>>> rules_by_service;
  std::size_t place = 0;
  for (const Json& rule : rules) {
    const Json& services = part_of(rule, "services");
    if (services.size() == 1) {
      rules_by_service[{{service_of(services.front(), route), 1}}].emplace_back(
          hash_of_match(text_of(rule, {"match"})), place);
    }
    for (std::size_t at = 0; services.is_array() && services.size() > 1 && at < services.size();
         ++at) {
      routes.push_back({SeriesName::traefik_service,
                        fmt::format("{}_{}_wrr_{}_.*@kubernetescrd", stem, place, at),
                        {{service_of(services[at], route), 1}}});
    }
    ++place;
  }
  for (const auto& [shares, own] : rules_by_service) {
    std::vector<std::string> hashes;
    std::vector<std::size_t> places;
    for (const auto& [hash, at] : own) {
      hashes.push_back(hash);
      places.push_back(at);
    }
    // Where all go to one Service, the rules that the route had earlier count too.
    if (rules_by_service.size() == 1) {
      hashes = {"[0-9a-f]{20}"};
    }
    routes.push_back(
        {SeriesName::traefik_service,
         fmt::format("({}-({})|{}_({})_lb)@kubernetescrd", traefik_spelling(full_name_of(route)),
                     fmt::join(hashes, "|"), stem, fmt::join(places, "|")),
         shares});
  }
}

// Envoy Gateway has a cluster for each rule, or for each of a rule's backends.
void add_gateway_routes(const Json& route, std::vector<Route>& routes) {
  std::size_t place = 0;
  for (const Json& rule : part_of(route, {"spec", "rules"})) {
    const std::string cluster = fmt::format("{}/{}/rule/{}", text_of(route, {"kind"}),
                                            name_pattern(full_name_of(route)), place++);
    const Json& backends = part_of(rule, "backendRefs");
    routes.push_back({SeriesName::envoy_cluster, cluster, shares_by_weight(backends, route)});
    std::size_t at = 0;
    for (const Json& backend : backends) {
      routes.push_back({SeriesName::envoy_cluster,
                        fmt::format("{}/backend/{}", cluster, at++),
                        {{service_of(backend, route), 1}}});
    }
  }
}

}  // namespace

std::vector<Route> routes_in(const Inventory& inventory) {
  std::vector<Route> routes;
  for (const Json& service : inventory.services) {
    add_service_routes(service, routes);
  }
  for (const Json& route : inventory.ingress_routes) {
    add_ingress_routes(route, routes);
  }
  for (const Json& route : inventory.gateway_routes) {
    add_gateway_routes(route, routes);
  }
  return routes;
}

}  // namespace edgewise
