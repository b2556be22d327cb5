#include "survey/objects/node_names.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "cluster/kubernetes/conventions.h"

namespace edgewise {
namespace {

std::string_view without_port(std::string_view value) {
  if (value.starts_with('[')) {
    return value.substr(1, value.find(']') - 1);
  }
  return std::ranges::count(value, ':') == 1 ? value.substr(0, value.find(':')) : value;
}

// An address has no domain to drop.
std::string_view without_domain(std::string_view host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_address ? host : host.substr(0, host.find('.'));
}

}  // namespace

NodeNames::NodeNames(const Json& nodes) {
  for (const Json& node : nodes) {
    const std::string name = name_of(node);
    const auto add = [&](std::string_view alias) {
      const auto [known, is_new] = by_alias_.emplace(alias, name);
      if (!is_new && known->second != name) {
        known->second.clear();
      }
    };
    by_name_[name] = name;
    add(without_domain(name));
    for (const Json& address : part_of(node, {"status", "addresses"})) {
      add(text_of(address, {"address"}));
    }
  }
}

std::string NodeNames::node_at(std::string_view value) const {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view(".:-[]").find(c) != std::string_view::npos;
  };
  const std::string_view host = without_port(value);
  if (host.empty() || !std::ranges::all_of(value, is_plain)) {
    return "";
  }
  for (const auto& [names, key] : {std::pair(&by_name_, host), std::pair(&by_alias_, host),
                                   std::pair(&by_name_, without_domain(host))}) {
    if (const auto found = names->find(key); found != names->end()) {
      return found->second;
    }
  }
  return "";
}

}  // namespace edgewise
