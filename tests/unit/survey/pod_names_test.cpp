#include <gmock/gmock.h>

#include <regex>

#include "survey/metrics/pod_queries.h"

namespace edgewise {
namespace {

// As the API server makes one.
std::string pod_of(const std::string& deployment, const std::string& hash) {
  return (deployment + '-' + hash + '-').substr(0, 58) + "x7k2p";
}

TEST(PodNames, AreFoundHoweverLongTheDeploymentsNameIs) {
  for (std::size_t length = 1; length < 70; ++length) {
    const std::string name(length, 'a');
    const std::regex pattern(pod_name_pattern(name));
    for (const char* hash : {"6c9d7b5f48", "c9d7b5f48", "9d7b5f4"}) {
      EXPECT_TRUE(std::regex_match(pod_of(name, hash), pattern)) << length << ' ' << hash;
    }
    const std::string other = name + "-api";
    EXPECT_EQ(std::regex_match(pod_of(other, "6c9d7b5f48"), pattern),
              have_like_pod_names(name, other))
        << length;
  }
}

}  // namespace
}  // namespace edgewise
