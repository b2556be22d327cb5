// By Kubernetes' page "Organizing Cluster Access Using kubeconfig Files". No server is contacted.
#include "cluster/kubernetes/kubeconfig.h"

#include <gmock/gmock.h>

#include "model/errors.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

std::string kubeconfig_with(const std::string& user, const std::string& port = "1") {
  return "current-context: a\n"
         "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
         "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:" +
         port +
         "'}}]\n"
         "users: [{name: a, user: " +
         user + "}]\n";
}

ClusterAccess access_of_user(const std::string& user) {
  const ScratchFolder folder;
  return read_kubeconfig(folder.write("config", kubeconfig_with(user)), "");
}

TEST(Kubeconfig, TheFirstFileThatHasANameWinsAndMissingFilesAreIgnored) {
  const ScratchFolder folder;
  const std::string first = folder.write("first", "users: [{name: a, user: {token: first}}]\n");
  const std::string second = folder.write("second", kubeconfig_with("{token: second}", "2"));
  setenv("KUBECONFIG", (first + ':' + first + ".absent:" + second).c_str(), 1);
  const ClusterAccess access = read_kubeconfig(std::nullopt, "");
  unsetenv("KUBECONFIG");
  EXPECT_EQ(access.token, "first");
  EXPECT_EQ(access.server, "https://127.0.0.1:2");
}

TEST(Kubeconfig, PathsAreRelativeToTheFileAndDataIsBase64) {
  const ScratchFolder folder;
  folder.write("kube/user.crt", "certificate");
  const std::string user = "{client-certificate: user.crt, client-key-data: Zm9vYmFy}";
  const ClusterAccess access =
      read_kubeconfig(folder.write("kube/config", kubeconfig_with(user)), "");
  EXPECT_EQ(access.tls.certificate, "certificate");
  EXPECT_EQ(access.tls.key, "foobar");  // RFC 4648's test vector
}

TEST(Kubeconfig, ImpersonationBecomesHeaders) {
  EXPECT_THAT(
      access_of_user("{as: jane, as-groups: [ops], as-user-extra: {acme.com/project: [shop]}}")
          .impersonation,
      testing::ElementsAre("Impersonate-User: jane", "Impersonate-Group: ops",
                           "Impersonate-Extra-acme.com%2Fproject: shop"));
}

TEST(Kubeconfig, RefusesAUserThatItCouldOnlyPartlyBe) {
  for (const char* user :
       {"{username: a}", "{auth-provider: {name: oidc}}", "{as-groups: [ops]}", "{as: ' '}"}) {
    EXPECT_THROW(access_of_user(user), InputError) << user;
  }
}

TEST(Kubeconfig, APluginGetsItsVariablesAndGivesTheToken) {
  ClusterAccess access = access_of_user(R"({exec: {command: printenv, args: [REPLY],
    env: [{name: REPLY, value: '{"status": {"token": "from-plugin"}}'}]}})");
  run_credential_plugin(access);
  EXPECT_EQ(access.token, "from-plugin");
  EXPECT_FALSE(access_of_user("{token: own, exec: {command: printenv}}").plugin);
}

}  // namespace
}  // namespace edgewise
