#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/http.h"

namespace edgewise {

// A kubeconfig's `exec`: a program that prints credentials.
struct CredentialPlugin {
  std::string api_version;
  std::vector<std::string> command;  // the program, then its arguments
  std::map<std::string, std::string> environment;
  std::string cluster_info;  // JSON, for a program that asks for it
};

// How to reach an API server. All but `server` may hold secrets.
struct ClusterAccess {
  std::string server;
  std::string proxy;
  TlsSettings tls;
  std::string token;
  std::filesystem::path token_file;
  std::optional<CredentialPlugin> plugin;
  std::vector<std::string> impersonation;  // headers, each as "Name: value"
};

// From `file`, or else the files of $KUBECONFIG, or else ~/.kube/config. An empty `context` is the
// current one. Throws InputError.
ClusterAccess read_kubeconfig(const std::optional<std::string>& file, const std::string& context);

// Like `read_kubeconfig`, except that inside a pod it uses the service account, unless a kubeconfig
// or a context is named.
ClusterAccess find_cluster(const std::optional<std::string>& file, const std::string& context);

// The namespace of the pod that this process runs in; nothing outside one.
std::optional<std::string> own_namespace();

// Runs the access's plugin, and puts the token or the certificate that it prints into the access.
void run_credential_plugin(ClusterAccess& access);

}  // namespace edgewise
