#include "cluster/prometheus/client.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "io/text_file.h"
#include "io/text_table.h"
#include "readers/table/time_grid.h"

namespace edgewise {
namespace {

// Prometheus refuses more than 11,000 steps, and fewer keep a request well within its time-out.
constexpr std::int64_t steps_a_request = 5000;
constexpr std::size_t most_samples = 30'000'000;

// A server's message, without the credentials or any header's value that it may have echoed.
std::string fit_to_show(const std::string& text, const HttpRequest& request) {
  constexpr std::size_t longest = 300;
  std::vector<std::string> secrets = credentials_in(request);
  for (const std::string& header : request.headers) {
    const std::string value = boost::trim_copy(header.substr(header.find(':') + 1));
    secrets.insert(secrets.end(), {value, value.substr(value.find_last_of(": ") + 1)});
  }
  return on_one_line(masked(text, secrets).substr(0, longest));
}

std::string reason_in(const HttpRequest& request, const std::string& body) try {
  return fit_to_show(parse_json(body).value("error", ""), request);
} catch (const std::exception&) {
  return "it gives no reason";
}

}  // namespace

QueryRange range_before(UnixTime end, Seconds history_s, Seconds step_s) {
  const UnixTime last = std::floor(end / step_s) * step_s;
  const double steps = std::max(1.0, std::round(history_s / step_s));
  return {.first = last - (steps - 1) * step_s, .last = last, .step_s = step_s};
}

UnixTime time_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Prometheus::Prometheus(PrometheusSettings settings)
    : settings_(std::move(settings)),
      name_("Prometheus at " + without_credentials(settings_.url)),
      http_({.authority = settings_.ca_file.empty() ? "" : read_text(settings_.ca_file, 4)},
            settings_.timeout_s) {
  for (const auto& [header, variable] : settings_.header_variables) {
    try {
      const char* value = std::getenv(variable.c_str());
      if (!value) {
        throw ValueError("it is not set; set it to the header's value");
      }
      settings_.headers.push_back(parse_http_header(fmt::format("{}: {}", header, value)));
    } catch (const ValueError& error) {
      throw InputError(
          fmt::format("prometheus.headers: ${}: {}", on_one_line(variable), error.what()));
    }
  }
}

std::vector<LabelledSeries> Prometheus::range(const std::string& query, const QueryRange& range) {
  const std::int64_t steps = std::llround((range.last - range.first) / range.step_s) + 1;
  if (steps > static_cast<std::int64_t>(most_slots)) {
    throw ValueError(fmt::format("past the limit of {} steps; shorten `history`", most_slots));
  }
  const auto time_of = [&](std::int64_t step) {
    return range.first + range.step_s * static_cast<double>(step);
  };
  std::map<std::string, LabelledSeries> by_name;
  std::size_t samples = 0;
  for (std::int64_t step = 0; step < steps; step += steps_a_request) {
    const UnixTime last = time_of(std::min(step + steps_a_request, steps) - 1);
    const std::string form = fmt::format("query={}&start={:.3f}&end={:.3f}&step={:.3f}",
                                         url_encoded(query), time_of(step), last, range.step_s);
    for (const LabelledSeries& part : ask("query_range", form)) {
      LabelledSeries& whole = by_name[part.name()];
      whole.labels = part.labels;
      // A caching front end may widen the range, and so repeat a step.
      for (std::size_t at = 0; at < part.times.size(); ++at) {
        if (whole.times.empty() || part.times[at] > whole.times.back()) {
          whole.times.push_back(part.times[at]);
          whole.values.push_back(part.values[at]);
        }
      }
      samples += part.times.size();
    }
    if (samples > most_samples) {
      throw ValueError(
          fmt::format("past the limit of {} samples; put sum(...) around it", most_samples));
    }
  }
  std::vector<LabelledSeries> all;
  all.reserve(by_name.size());
  for (auto& [name, series] : by_name) {
    all.push_back(std::move(series));
  }
  return all;
}

std::vector<LabelledSeries> Prometheus::instant(const std::string& query, UnixTime time) {
  return ask("query", fmt::format("query={}&time={:.3f}", url_encoded(query), time));
}

std::optional<double> Prometheus::value(const std::string& query, UnixTime time) {
  const auto all = instant(query, time);
  return all.empty() || all.front().values.empty() ? std::nullopt : all.front().values.front();
}

std::vector<LabelledSeries> Prometheus::ask(const char* endpoint, const std::string& form) {
  HttpRequest request{.method = "POST",
                      .url = fmt::format("{}/api/v1/{}", settings_.url, endpoint),
                      .headers = settings_.headers,
                      .body = form};
  // Read for each request, because a token may be replaced in place.
  if (const auto& file = settings_.token_file; !file.empty()) {
    try {
      request.headers.push_back(bearer_header(read_text(file, 1)));
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}: {}", file.string(), error.what()));
    }
  }
  const HttpResponse response = exchange(request);
  if (response.status != 200) {
    refuse(request, response);
  }
  try {
    const Json reply = parse_json(response.body);
    if (reply.contains("status") && reply["status"] == "error") {
      refuse(request, {.status = 422, .body = response.body});
    }
    if (why_partial_.empty()) {
      why_partial_ = fit_to_show(why_partial(reply), request);
    }
    return series_in_prometheus_reply(reply);
  } catch (const ValueError& error) {
    why_partial_.clear();
    throw InputError(fmt::format("{}: its reply cannot be used ({}); check the URL", name_,
                                 masked(error.what(), credentials_in(request))));
  }
}

HttpResponse Prometheus::exchange(const HttpRequest& request) {
  try {
    return settings_.retries ? http_.send_with_retries(request) : http_.send(request);
  } catch (const ConnectionError& error) {
    if (error.is_in_the_settings) {
      throw InputError(fmt::format("{}: {}; check its `url` and `ca_file`", name_, error.what()));
    }
    throw std::runtime_error(
        fmt::format("{} does not answer ({}); check that it runs, and its `url` and `timeout`",
                    name_, error.what()));
  }
}

void Prometheus::refuse(const HttpRequest& request, const HttpResponse& response) const {
  const long status = response.status;
  const std::string answer = fmt::format("{} answers {}", name_, status);
  if (status == 401 || status == 403) {
    throw InputError(answer + "; check its `token_file` and `headers`");
  }
  if (status == 400 || status == 422) {
    throw ValueError(
        fmt::format("{}: {}; correct the query", answer, reason_in(request, response.body)));
  }
  if (status == 429 || status >= 500) {
    throw std::runtime_error(fmt::format("{}{}: {}", answer,
                                         settings_.retries ? ", again and again" : "",
                                         reason_in(request, response.body)));
  }
  throw InputError(answer + "; check its `url`, which ends before /api/v1 and is not redirected");
}

}  // namespace edgewise
