#include "fleet/sites.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/container_hash/hash.hpp>
#include <fstream>
#include <map>
#include <set>

#include "io/text_table.h"
#include "io/yaml_tree.h"
#include "model/errors.h"
#include "readers/site/site_overrides.h"

namespace edgewise {
namespace {

std::string typed_name(const std::filesystem::path& file) {
  const std::filesystem::path whole = std::filesystem::absolute(file).lexically_normal();
  const std::string name = whole.stem() == "site" ? whole.parent_path().filename() : whole.stem();
  return name.empty() ? "site" : name;
}

std::string plain_folder_name(const std::filesystem::path& file) {
  constexpr std::size_t longest = 80;
  std::string name = typed_name(file);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name.substr(0, longest);
}

std::size_t hash_of_contents(const std::filesystem::path& path) {
  std::size_t hash = 0;
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 16, ' ');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    boost::hash_combine(hash, std::hash<std::string_view>()(
                                  {block.data(), static_cast<std::size_t>(file.gcount())}));
  }
  return hash;
}

const std::vector<YamlNode>& items_at(const YamlNode& root, std::string_view key) {
  static const std::vector<YamlNode> none;
  const YamlNode* list = root.find(key);
  return list ? list->children : none;
}

}  // namespace

std::vector<FleetSite> fleet_sites(const std::vector<std::string>& files) {
  // Names that differ only in letter case clash too, as some file systems ignore case.
  std::map<std::string, std::map<std::filesystem::path, std::filesystem::path>> by_name;
  for (const std::filesystem::path file : files) {
    by_name[boost::to_lower_copy(plain_folder_name(file))].emplace(
        std::filesystem::absolute(file).lexically_normal(), file);
  }
  std::vector<FleetSite> sites;
  for (const auto& [name, namesakes] : by_name) {
    for (const auto& [whole, file] : namesakes) {
      const auto hash = static_cast<std::uint32_t>(std::hash<std::string>()(whole));
      const bool clashes = namesakes.size() > 1;
      sites.push_back(
          {.file = file,
           .folder = plain_folder_name(file) + (clashes ? fmt::format(".{:08x}", hash) : ""),
           .label = on_one_line(clashes ? file.string() : typed_name(file))});
    }
  }
  return sites;
}

SiteInputs inputs_of_site(const std::filesystem::path& file,
                          const std::vector<std::string>& overrides) {
  SiteInputs inputs{.files = {file}};
  YamlNode root;
  try {
    std::vector<std::string> warnings;
    root = with_overrides(load_yaml(file), overrides, warnings);
  } catch (const InputError&) {
    return inputs;  // `plan` says what is wrong
  }
  const auto add = [&](const YamlNode* name) {
    if (name != nullptr && !name->text.empty()) {
      inputs.files.push_back(file.parent_path() / name->text);
    }
  };
  for (const auto& [list, key] :
       {std::pair{"tenants", "demand"}, {"tenants", "replica_history"}, {"other_pods", "count"}}) {
    for (const YamlNode& item : items_at(root, list)) {
      if (const YamlNode* source = item.find(key)) {
        add(source->find("file"));
        inputs.asks_prometheus |= source->find("query") != nullptr;
      }
    }
  }
  for (const YamlNode& workload : items_at(root, "workloads")) {
    add(workload.find("cpu"));
    add(workload.find("memory"));
  }
  return inputs;
}

std::string fingerprint_of(const std::vector<std::filesystem::path>& paths, std::string_view salt) {
  std::size_t hash = std::hash<std::string_view>()(salt);
  for (const std::filesystem::path& path : paths) {
    std::error_code unreadable;
    std::set<std::filesystem::path> files{path};
    files.insert(std::filesystem::recursive_directory_iterator(path, unreadable), {});
    for (const std::filesystem::path& file : files) {
      boost::hash_combine(hash, std::hash<std::string>()(file.filename()));
      if (std::filesystem::is_regular_file(file, unreadable)) {
        boost::hash_combine(hash, hash_of_contents(file));
      }
    }
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace edgewise
