#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cluster/http.h"
#include "io/subprocess.h"
#include "live/runtime/status_server.h"
#include "model/errors.h"

namespace edgewise {
namespace {

using testing::HasSubstr;

std::string address_of(StatusServer& server) {
  return "127.0.0.1:" + std::to_string(server.port());
}

HttpResponse page_of(StatusServer& server, const char* path) {
  setenv("no_proxy", "127.0.0.1", 1);
  return HttpClient({}, 30).send({.url = "http://" + address_of(server) + path});
}

// 99% of 1,000 requests leaves a budget of 10, and a loss of 0.1% one of 1.
TEST(StatusText, TheBudgetSpentIsThatOfTheTighterPromise) {
  TenantStatus tenant{
      .name = "shop", .slo = {.within = 0.99, .loss = 0.001}, .requests = 1000, .late = 5};
  EXPECT_NEAR(tenant.budget_spent(), 0.5, 1e-9);
  tenant.lost = 2;
  EXPECT_NEAR(tenant.budget_spent(), 2, 1e-9);
  const Json why = status_to_json({.energy = {.saved = {7.2e6}}, .tenants = {tenant}});
  EXPECT_EQ(why["saved_kwh"], 2);
  EXPECT_EQ(why["tenants"]["shop"]["slo_met"], false);
}

TEST(StatusText, MetricsHaveTheirTypesAndEscapedLabels) {
  const std::string text =
      metrics_text({.steps = 3, .tenants = {{.name = "a\"b\n", .replicas = 4}}});
  EXPECT_THAT(text, HasSubstr("# TYPE edgewise_steps_total counter\nedgewise_steps_total 3"));
  EXPECT_THAT(text, HasSubstr("# TYPE edgewise_replicas gauge\n"
                              R"(edgewise_replicas{tenant="a\"b\n"} 4)"));
}

TEST(StatusServers, AreReadyAndHealthyAsTheLastStatusSays) {
  StatusServer server("127.0.0.1:0");
  EXPECT_EQ(page_of(server, "/healthz").status, 200);
  EXPECT_EQ(page_of(server, "/readyz").status, 503);
  server.show({.role = "acting", .is_ready = true}, hour_s);
  EXPECT_EQ(page_of(server, "/readyz").status, 200);
  EXPECT_EQ(Json::parse(page_of(server, "/why").body)["role"], "acting");
  EXPECT_THAT(page_of(server, "/metrics").body, HasSubstr(R"(edgewise_info{role="acting")"));
  EXPECT_EQ(page_of(server, "/other").status, 404);
  server.show({}, 0);
  EXPECT_EQ(page_of(server, "/healthz").status, 503);
}

TEST(StatusServers, RefuseAPortThatIsInUse) {
  StatusServer first("127.0.0.1:0");
  EXPECT_THROW(StatusServer{address_of(first)}, InputError);
}

TEST(StatusServers, TakeAHostByNameButNoPortAlone) {
  EXPECT_GT(StatusServer("localhost:0").port(), 0);
  for (const char* address : {"0", "", "127.0.0.1:65536"}) {
    EXPECT_THROW(StatusServer{address}, InputError) << address;
  }
}

TEST(StatusServers, KeepTheirSocketFromAHook) {
  const StatusServer server("127.0.0.1:0");
  EXPECT_EQ(output_of({"ls", "/proc/self/fd"}, {}, minute_s), "0\n1\n2\n3\n");  // 3 is that folder
}

// If /healthz had to wait for a thread, a silent client would have been cut off first.
TEST(StatusServers, AnswerWhileSilentClientsAreStillConnected) {
  StatusServer server("127.0.0.1:0");
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(server.port()),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::array<int, 4> clients{};
  for (int& client : clients) {
    client = socket(AF_INET, SOCK_STREAM, 0);
    ASSERT_EQ(connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  EXPECT_EQ(page_of(server, "/healthz").status, 200);
  for (const int client : clients) {
    char byte = 0;
    EXPECT_EQ(recv(client, &byte, 1, MSG_DONTWAIT), -1);
    close(client);
  }
}

}  // namespace
}  // namespace edgewise
