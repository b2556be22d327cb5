#include "cluster/kubernetes/kubeconfig.h"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "io/subprocess.h"
#include "io/text_file.h"
#include "io/text_table.h"
#include "io/yaml_tree.h"
#include "model/spelling.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {
namespace {

struct KubeconfigFile {
  std::filesystem::path path;
  YamlNode root;
};

// A cluster, a user or a context.
struct KubeconfigEntry {
  const YamlNode* node = nullptr;
  std::filesystem::path folder;  // that its paths are relative to

  // Null for a key that is absent or has no value.
  const YamlNode* find(std::string_view key) const {
    const YamlNode* value = node != nullptr ? node->find(key) : nullptr;
    return value != nullptr && (!value->text.empty() || !value->children.empty()) ? value : nullptr;
  }

  const YamlNode* find(std::string_view key, YamlNode::Kind kind, std::string_view shape) const {
    const YamlNode* value = find(key);
    if (value != nullptr && value->kind != kind) {
      throw ValueError(fmt::format("`{}` must be {}", excerpt(key), shape));
    }
    return value;
  }

  std::string text(std::string_view key) const {
    const YamlNode* value = find(key, YamlNode::Kind::scalar, "one value");
    return value != nullptr ? value->text : "";
  }

  // From KEY-data, in base64, or from the file that KEY names.
  std::string pem(const std::string& key) const {
    if (const std::string data = text(key + "-data"); !data.empty()) {
      const auto bytes = YAML::DecodeBase64(data);
      if (bytes.empty()) {
        throw ValueError(key + "-data is not base64");
      }
      return {bytes.begin(), bytes.end()};
    }
    return text(key).empty() ? "" : read_text(folder / text(key), 4);
  }

  std::vector<KubeconfigEntry> list(std::string_view key) const {
    std::vector<KubeconfigEntry> items;
    if (const YamlNode* found = find(key, YamlNode::Kind::list, "a list")) {
      for (const YamlNode& item : found->children) {
        items.push_back({&item, folder});
      }
    }
    return items;
  }
};

std::vector<std::string> kubeconfig_paths(const std::optional<std::string>& file,
                                          const std::string& context) {
  if (file) {
    return {*file};
  }
  std::vector<std::string> paths;
  if (const char* listed = std::getenv("KUBECONFIG"); listed && *listed != '\0') {
    boost::split(paths, std::string(listed), boost::is_any_of(":"));
  } else if (const char* home = std::getenv("HOME")) {
    paths = {fmt::format("{}/.kube/config", home)};
  }
  std::erase_if(paths, [](const std::string& path) { return !std::filesystem::exists(path); });
  if (paths.empty()) {
    throw InputError(fmt::format(
        "{}no kubeconfig is in $KUBECONFIG or ~/.kube/config; name one with --kubeconfig",
        context.empty() ? "" : fmt::format("--context: '{}': ", excerpt(context))));
  }
  return paths;
}

// As for kubectl, the first file that has the name wins.
KubeconfigEntry named_entry(const std::vector<KubeconfigFile>& files, const std::string& kind,
                            const std::string& name) {
  for (const KubeconfigFile& file : files) {
    for (const KubeconfigEntry& item :
         KubeconfigEntry{&file.root, file.path.parent_path()}.list(kind + "s")) {
      if (item.text("name") == name) {
        return {item.node->find(kind), item.folder};
      }
    }
  }
  throw ValueError(fmt::format("it has no {} named '{}'", kind, excerpt(name)));
}

CredentialPlugin read_plugin(const KubeconfigEntry& exec) {
  const std::string program = exec.text("command");
  const bool is_a_path = program.find('/') != std::string::npos;
  CredentialPlugin plugin{.api_version = exec.text("apiVersion"),
                          .command = {is_a_path ? (exec.folder / program).string() : program}};
  for (const KubeconfigEntry& argument : exec.list("args")) {
    plugin.command.push_back(argument.node->text);
  }
  for (const KubeconfigEntry& variable : exec.list("env")) {
    plugin.environment[variable.text("name")] = variable.text("value");
  }
  return plugin;
}

// What a plugin with `provideClusterInfo` is told.
std::string cluster_info(const KubeconfigEntry& cluster, const ClusterAccess& access) {
  constexpr std::string_view plugin_settings = "client.authentication.k8s.io/exec";
  for (const KubeconfigEntry& extension : cluster.list("extensions")) {
    if (extension.text("name") == plugin_settings) {
      throw ValueError(fmt::format("the extension `{}` is not supported", plugin_settings));
    }
  }
  return json_text({{"server", access.server},
                    {"tls-server-name", access.tls.server_name},
                    {"insecure-skip-tls-verify", !access.tls.verifies},
                    {"certificate-authority-data", base64_of(access.tls.authority)},
                    {"proxy-url", cluster.text("proxy-url")}});
}

std::string read_proxy(const KubeconfigEntry& cluster) {
  std::string url = cluster.text("proxy-url");
  if (url.starts_with("socks5://")) {
    // kubectl leaves it to the proxy to look up the server's name.
    boost::replace_first(url, "socks5", "socks5h");
  } else if (!url.empty() && !url.starts_with("http://") && !url.starts_with("https://")) {
    throw ValueError("`proxy-url` must begin with http://, https:// or socks5://");
  }
  return url;
}

std::vector<std::string> read_impersonation(const KubeconfigEntry& user) {
  std::vector<std::string> headers;
  const auto add = [&](std::string_view key, const std::string& name, const std::string& value) {
    if (user.find("as") == nullptr) {
      throw ValueError(fmt::format("`{}` needs `as`", key));
    }
    // libcurl would leave out a blank header, and the request would be the real user's.
    if (boost::trim_copy(value).empty() || on_one_line(value) != value) {
      throw ValueError(fmt::format("`{}` has a value that is blank or not on one line", key));
    }
    headers.push_back(fmt::format("Impersonate-{}: {}", name, value));
  };
  for (const auto& [key, name] : {std::pair{"as", "User"}, {"as-uid", "Uid"}}) {
    if (user.find(key) != nullptr) {
      add(key, name, user.text(key));
    }
  }
  for (const KubeconfigEntry& group : user.list("as-groups")) {
    add("as-groups", "Group", group.node->text);
  }
  if (const YamlNode* extra = user.find("as-user-extra", YamlNode::Kind::map, "a map of lists")) {
    for (const YamlNode& field : extra->children) {
      for (const KubeconfigEntry& value : KubeconfigEntry{extra}.list(field.key)) {
        add("as-user-extra", "Extra-" + url_encoded(field.key), value.node->text);
      }
    }
  }
  return headers;
}

// If an unsupported login were ignored, requests would be sent as a different user.
void refuse_other_logins(const KubeconfigEntry& user) {
  for (const char* key : {"auth-provider", "username", "password"}) {
    if (user.find(key) != nullptr) {
      throw ValueError(fmt::format(
          "its user has `{}`, but only a token, a certificate and `exec` are supported", key));
    }
  }
}

ClusterAccess access_in(const std::vector<KubeconfigFile>& files, std::string context_name) {
  for (const KubeconfigFile& file : files) {
    context_name =
        context_name.empty() ? KubeconfigEntry{&file.root}.text("current-context") : context_name;
  }
  const KubeconfigEntry context = named_entry(files, "context", context_name);
  const KubeconfigEntry cluster = named_entry(files, "cluster", context.text("cluster"));
  const KubeconfigEntry user = context.text("user").empty()
                                   ? KubeconfigEntry{}
                                   : named_entry(files, "user", context.text("user"));
  refuse_other_logins(user);
  ClusterAccess access{.server = parse_http_url(cluster.text("server")),
                       .proxy = read_proxy(cluster),
                       .tls = {.authority = cluster.pem("certificate-authority"),
                               .certificate = user.pem("client-certificate"),
                               .key = user.pem("client-key"),
                               .server_name = cluster.text("tls-server-name"),
                               .verifies = cluster.text("insecure-skip-tls-verify") != "true"},
                       .token = user.text("token"),
                       .impersonation = read_impersonation(user)};
  if (!user.text("tokenFile").empty()) {
    access.token_file = user.folder / user.text("tokenFile");
  }
  // As in kubectl, a plugin is not asked for a user who has credentials already.
  const bool has_credentials =
      !access.token.empty() || !access.token_file.empty() || !access.tls.certificate.empty();
  if (const KubeconfigEntry exec{user.find("exec", YamlNode::Kind::map, "a map"), user.folder};
      exec.node != nullptr && !has_credentials) {
    access.plugin = read_plugin(exec);
    if (exec.text("provideClusterInfo") == "true") {
      access.plugin->cluster_info = cluster_info(cluster, access);
    }
  }
  return access;
}

std::filesystem::path service_account_folder() {
  const char* moved = std::getenv("EDGEWISE_SERVICE_ACCOUNT");
  return moved ? moved : "/var/run/secrets/kubernetes.io/serviceaccount";
}

}  // namespace

ClusterAccess find_cluster(const std::optional<std::string>& file, const std::string& context) {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  const char* listed = std::getenv("KUBECONFIG");
  const bool names_a_kubeconfig =
      file || !context.empty() || (listed != nullptr && *listed != '\0');
  if (names_a_kubeconfig || host == nullptr || port == nullptr) {
    return read_kubeconfig(file, context);
  }
  const bool is_ipv6 = std::string_view(host).find(':') != std::string_view::npos;
  return {.server = is_ipv6 ? fmt::format("https://[{}]:{}", host, port)
                            : fmt::format("https://{}:{}", host, port),
          .tls = {.authority = read_text(service_account_folder() / "ca.crt", 4)},
          .token_file = service_account_folder() / "token"};
}

std::optional<std::string> own_namespace() {
  const std::filesystem::path file = service_account_folder() / "namespace";
  return std::filesystem::exists(file) ? std::optional(boost::trim_copy(read_text(file, 1)))
                                       : std::nullopt;
}

ClusterAccess read_kubeconfig(const std::optional<std::string>& file, const std::string& context) {
  const std::vector<std::string> paths = kubeconfig_paths(file, context);
  std::vector<KubeconfigFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    files.push_back({path, load_yaml(path)});
  }
  try {
    return access_in(files, context);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}: {}; check it with `kubectl config view`, or give --context",
                                 fmt::join(paths, ", "), error.what()));
  }
}

void run_credential_plugin(ClusterAccess& access) {
  const CredentialPlugin& plugin = *access.plugin;
  Json request = {{"apiVersion", plugin.api_version},
                  {"kind", "ExecCredential"},
                  {"spec", {{"interactive", false}}}};
  if (!plugin.cluster_info.empty()) {
    request["spec"]["cluster"] = parse_json(plugin.cluster_info);
  }
  auto environment = plugin.environment;
  environment["KUBERNETES_EXEC_INFO"] = request.dump();
  try {
    const Json status = parse_json(output_of(plugin.command, environment, minute_s)).at("status");
    access.token = status.value("token", "");
    access.tls.certificate = status.value("clientCertificateData", access.tls.certificate);
    access.tls.key = status.value("clientKeyData", access.tls.key);
  } catch (const std::exception& error) {
    throw InputError(fmt::format(
        "the kubeconfig's program {} gave no credentials ({}); check that kubectl works",
        excerpt(plugin.command.front()), error.what()));
  }
}

}  // namespace edgewise
