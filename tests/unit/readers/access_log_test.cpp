#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "model/errors.h"
#include "readers/demand/demand_file.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

constexpr UnixTime nine_on_march_17 = 1'742'202'000;  // 2025-03-17T09:00:00Z

// Generated lines in each product's shape. MM is the minute, UNIX the time and PATH the path.
const std::vector<std::string> log_shapes = {
    // nginx, ingress-nginx, HAProxy, Envoy, ALB, ELB, CloudFront, IIS, S3, Squid and logfmt
    R"(192.0.2.7 - - [17/Mar/2025:10:MM:02 +0100] "GET PATH HTTP/1.1" 200 5 "https://shop.example/cart" "curl/8")",
    R"(2001:db8::1 - - [17/Mar/2025:09:MM:02 +0000] "POST PATH?a=/cart HTTP/2.0" 200 5 "-" "x" 9 0.1 [shop-web-80] [])",
    R"(Mar 17 09:MM:02 lb haproxy[14]: 192.0.2.7:3331 [17/Mar/2025:09:MM:02.655] in web/s1 1/0/3/6/10 200 27 - - ---- 1/1/1/1/0 0/0 {a} "GET PATH HTTP/1.1")",
    R"([2025-03-17T09:MM:02.500Z] "GET PATH HTTP/1.1" 200 - 0 512 3 2 "-" "curl/8")",
    R"(https 2025-03-17T09:MM:02.186641Z app/lb/50d 192.0.2.7:28 10.0.0.1:80 0.0 0.1 0.0 200 200 0 57 "GET https://shop.example:443PATH HTTP/1.1" "curl/8" 1 2025-03-17T08:59:59.364000Z)",
    R"(2025-03-17T09:MM:02.945958Z lb 192.0.2.7:2817 10.0.0.1:80 0.1 0.1 0.1 200 200 0 29 "GET http://shop.example:80PATH HTTP/1.1" "curl/8" - -)",
    "2025-03-17\t09:MM:02\tLAX1\t392\t192.0.2.7\tGET\td1.cdn.example\tPATH\t200\thttps://"
    "shop.example/cart\tMozilla/5.0",
    "2025-03-17 09:MM:02 10.0.0.1 GET PATH - 443 - 192.0.2.7 Mozilla/5.0+(X11;+Linux) - 200 0 0 15",
    R"(79a5 bucket [17/Mar/2025:09:MM:02 +0000] 192.0.2.7 - 3E57 REST.GET.OBJECT key "GET PATH HTTP/1.1" 200 - 113)",
    "UNIX.500    12 192.0.2.7 TCP_MISS/200 512 GET http://shop.examplePATH - DIRECT/10.0.0.1 "
    "text/html",
    R"(time=2025-03-17T09:MM:02Z level=info path="PATH" method=GET status=200)",
    // Caddy, Traefik, Istio, nginx twice, HAProxy, Kong, Google Cloud and Elastic's schema
    R"({"ts":UNIX.5,"logger":"http.log.access","request":{"method":"GET","uri":"PATH","headers":{"Referer":["https://shop.example/cart"]}},"status":200})",
    R"({"DownstreamStatus":200,"RequestCount":7,"RequestMethod":"GET","RequestPath":"PATH","StartUTC":"2025-03-17T09:MM:02.123456789Z","msg":"","time":"2025-03-17T09:59:00Z"})",
    R"({"upstream_service_time":"2","path":"PATH","method":"GET","response_code":200,"start_time":"2025-03-17T09:MM:02.500Z"})",
    R"({"request_time":"0.012","time_local":"17/Mar/2025:09:MM:02 +0000","request":"GET PATH HTTP/1.1","http_referer":"https://shop.example/cart"})",
    R"({"msec":"UNIX.500","request_uri":"PATH","status":"200"})",
    R"(<134>Mar 17 09:MM:02 haproxy[1]: {"request_date":"17/Mar/2025:09:MM:02.500","status_code":200,"http_request":"GET PATH HTTP/1.1"})",
    R"({"service":{"path":"/cart","created_at":1614232642},"upstream_uri":"/cart","request":{"uri":"PATH","method":"GET"},"response":{"status":200},"started_at":UNIX500})",
    R"({"httpRequest":{"requestMethod":"GET","requestUrl":"https://shop.examplePATH","status":200},"receiveTimestamp":"2025-03-17T09:59:00Z","timestamp":"2025-03-17T09:MM:02.5Z"})",
    R"({"@timestamp":"2025-03-17T10:MM:02+01:00","http":{"request":{"method":"GET"}},"url":{"path":"PATH"}})"};

using Wrapping = std::string (*)(const std::string& line, const std::string& time);

std::string log_of(const std::string& shape, Wrapping wrap) {
  std::string log;
  for (const auto& [minute, path] :
       {std::pair{0, "/cart"}, {0, "/cart/items"}, {0, "/carts"}, {2, "/cart"}}) {
    std::string line = boost::replace_all_copy(shape, "MM", fmt::format("{:02}", minute));
    boost::replace_all(line, "UNIX", fmt::format("{:.0f}", nine_on_march_17 + 60 * minute + 2));
    boost::replace_all(line, "PATH", path);
    log += wrap(line, fmt::format("2025-03-17T09:{:02}:03.123456789Z", minute)) + "\n";
  }
  return log;
}

std::string unwrapped(const std::string& line, const std::string& /*time*/) {
  return line;
}

std::string wrapped_by_cri(const std::string& line, const std::string& time) {
  return fmt::format("{} stdout F {}", time, line);
}

std::string wrapped_by_docker(const std::string& line, const std::string& time) {
  return nlohmann::json{{"log", line + "\n"}, {"stream", "stdout"}, {"time", time}}.dump();
}

DemandReading read_log(const std::string& text, const DemandOptions& options = {}) {
  const ScratchFolder folder;
  return read_demand(folder.write("access.log", text), options);
}

TEST(AccessLog, EveryProductsLinesGiveTheSameCountsInAnyWrapping) {
  for (const std::string& shape : log_shapes) {
    for (const Wrapping wrap : {unwrapped, wrapped_by_cri, wrapped_by_docker}) {
      const std::string log = log_of(shape, wrap);
      SCOPED_TRACE(log);
      const DemandReading all = read_log(log);
      EXPECT_EQ(all.counts.start, nine_on_march_17);
      EXPECT_THAT(all.counts.values, testing::ElementsAre(3, 0, 1));
      EXPECT_THAT(all.notes, testing::IsEmpty());
      EXPECT_THAT(read_log(log, {.column = "/cart"}).counts.values, testing::ElementsAre(2, 0, 1));
    }
  }
}

TEST(AccessLog, LinesThatAreNoRequestsAreLeftOutAndCounted) {
  for (
      const char* other :
      {R"([2025-03-17T09:MM:02.500Z] "- - -" 0 - - - "-" 310 880 5 - "-" "10.42.1.4:5432")",
       R"({"start_time":"2025-03-17T09:MM:02Z","method":null,"path":"-","response_code":0})",
       R"(2025/03/17 09:MM:02 [error] 29#29: *1 open() failed, client: 192.0.2.7, request: "GET PATH HTTP/1.1")",
       R"({"ts":UNIX,"logger":"http.log.error","request":{"method":"GET","uri":"PATH"},"status":502})",
       "2025-03-17 09:MM:02,500 INFO added the route GET PATH"}) {
    const DemandReading reading =
        read_log(log_of(other, wrapped_by_cri) + log_of(log_shapes[0], wrapped_by_cri));
    EXPECT_THAT(reading.counts.values, testing::ElementsAre(3, 0, 1)) << other;
    EXPECT_THAT(reading.notes, testing::ElementsAre(testing::HasSubstr("4 of its lines"))) << other;
  }
}

TEST(AccessLog, AHostInTheRefererIsNoRequestForIt) {
  const std::string text =
      R"(a - - [17/Mar/2025:09:00:02 +0000] "GET / HTTP/1.1" 200 5 "https://shop.example/" mail.example
a - - [17/Mar/2025:09:00:02 +0000] "GET / HTTP/1.1" 200 5 "-" shop.example
{"ts":1742202002,"method":"GET","host":"mail.example","headers":{"Referer":["https://shop.example/"]}}
{"ts":1742202002,"method":"GET","headers":{"Host":["shop.example"]}})";
  EXPECT_THAT(read_log(text, {.column = "shop.example"}).counts.values, testing::ElementsAre(2));
}

TEST(AccessLog, AnUpstreamsUrlIsNoRefererAndAPathMayLieDeeper) {
  const std::string text =
      R"(a - - [17/Mar/2025:09:00:02 +0000] "GET /api/cart HTTP/1.1" 200 5 "-" "x" "http://10.0.0.5:80"
a - - [17/Mar/2025:09:00:02 +0000] "GET /img/cart.png HTTP/1.1" 200 5 "http://10.0.0.5/" "x" "-")";
  for (const char* column : {"10.0.0.5", "/cart"}) {
    EXPECT_THAT(read_log(text, {.column = column}).counts.values, testing::ElementsAre(1))
        << column;
  }
}

TEST(AccessLog, ARequestCountsOnceAndAtItsOwnTime) {
  const std::string started =
      R"({"process_start_time":"2025-03-01T00:00:00Z","ts":1742202002,"method":"GET","count":1)";
  for (const std::string& log :
       {fmt::format("{0}}}\n{0}}}\n", started),
        fmt::format("{0}}}\n{0},\"status\":200}}\n{0}}}\n{0},\"status\":0}}\n", started)}) {
    const Series counts = read_log(log).counts;
    EXPECT_EQ(counts.start, nine_on_march_17) << log;
    EXPECT_THAT(counts.values, testing::ElementsAre(2)) << log;
  }
}

TEST(AccessLog, LinesThatCountManyRequestsAreRefusedButTraefiksSerialNumberIsNoCount) {
  const auto log_with = [](std::string_view keys) {
    return fmt::format("{{{0},{1}}}\n{{{0},{1}}}\n", R"("ts":1742202002,"method":"GET")", keys);
  };
  for (const char* keys : {R"("hits":120)", R"("request_count":120)", R"("value":120)"}) {
    EXPECT_THAT([&] { read_log(log_with(keys)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("count of requests")))
        << keys;
  }
  EXPECT_THAT(read_log(log_with(R"("RequestCount":7,"ClientHost":"192.0.2.7")")).counts.values,
              testing::ElementsAre(2));
}

TEST(AccessLog, ALineOfASampledLogStandsForItsInterval) {
  const std::string line = R"({"ts":1742202002,"method":"GET","sampleInterval":10})";
  EXPECT_THAT(read_log(line + '\n' + line).counts.values, testing::ElementsAre(20));
}

TEST(AccessLog, JMetersRedirectsCountOnceAndItsScriptsNotAtAll) {
  std::string rows = "timeStamp,elapsed,label,responseCode,success,URL\n";
  for (const char* row : {"home,200,true,http://x/", "home-0,302,true,http://x/",
                          "home-1,200,true,http://x/a", "Debug Sampler,200,true,null"}) {
    rows += fmt::format("1742202002500,21,{}\n", row);
  }
  EXPECT_THAT(read_log(rows).counts.values, testing::ElementsAre(2));
}

TEST(AccessLog, TheW3CsFormatIsInUtcWhateverTheSitesZone) {
  const std::string log =
      "#Fields: date time s-ip cs-method cs-uri-stem\n" + log_of(log_shapes[7], unwrapped);
  EXPECT_EQ(read_log(log, {.notation = {.zone = "Asia/Tokyo"}}).counts.start, nine_on_march_17);
}

TEST(AccessLog, AnArrayOfEntriesAndK6sPointsAreLogsToo) {
  const std::string entry = R"({"timestamp": "2025-03-17T09:00:02Z",
     "httpRequest": {"requestMethod": "GET"}})";
  EXPECT_THAT(read_log(fmt::format("[\n{0},\n{0}\n]", entry)).counts.values,
              testing::ElementsAre(2));
  std::string points = R"({"type":"Metric","data":{"type":"counter"},"metric":"http_reqs"})";
  for (const char* metric : {"http_reqs", "http_req_duration", "http_req_waiting", "http_reqs"}) {
    points += fmt::format(
        "\n{{\"metric\":\"{}\",{}", metric,
        R"("type":"Point","data":{"time":"2025-03-17T10:00:02.5+01:00","value":1,"tags":{"method":"GET"}}})");
  }
  EXPECT_THAT(read_log(points).counts.values, testing::ElementsAre(2));
}

TEST(AccessLog, ATableOfCountsByMethodIsNoLog) {
  const std::string table =
      "time\tmethod\tpath\trequests\n2025-03-17T09:00:00Z\tGET\t/"
      "\t200\n2025-03-17T09:01:00Z\tGET\t/\t300\n";
  EXPECT_THAT(read_log(table).counts.values, testing::ElementsAre(200, 300));
}

TEST(AccessLog, JMetersRowsAreRequestsWithOrWithoutAHeaderButItsTransactionsAreNot) {
  const std::string rows =
      "1742202002500,21,cart,200,OK,Users 1-1,text,true\n"
      "1742202002600,21,pay,500,\"Two\n#lines\",Users 1-1,text,false\n"
      "1742202002500,42,buy,200,\"Number of samples in transaction : 2, number of failing samples "
      ": 1\",Users 1-1,,false\n";
  for (const char* header :
       {"", "timeStamp,elapsed,label,responseCode,responseMessage,threadName,dataType,success\n"}) {
    EXPECT_THAT(read_log(header + rows).counts.values, testing::ElementsAre(2));
    EXPECT_THAT(read_log(header + rows, {.column = "pay"}).counts.values, testing::ElementsAre(1));
  }
}

}  // namespace
}  // namespace edgewise
