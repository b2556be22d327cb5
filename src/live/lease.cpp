#include "live/lease.h"

#include <fmt/format.h>

#include <cmath>
#include <condition_variable>
#include <random>
#include <utility>

#include "cluster/prometheus.h"
#include "cluster/subprocess.h"
#include "formats/json_text.h"
#include "formats/timestamps.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

std::string new_identity() {
  return fmt::format("{}_{:08x}", own_host_name(), std::random_device()());
}

// The API server wants exactly six decimals.
std::string lease_time() {
  return format_local(time_now(), "%Y-%m-%dT%H:%M:%S.000000Z", "UTC");
}

}  // namespace

Lease::Lease(const ClusterAccess& access, const LiveOptions& options)
    : kubernetes_(access, options.lease_s / 3),
      collection_(leases_in(options.home)),
      identity_(new_identity()),
      length_(options.lease_s),
      keeper_([this](const std::stop_token& stop) { keep(stop); }) {}

Lease::~Lease() {
  keeper_.request_stop();
  keeper_.join();
}

bool Lease::is_held() const {
  return Clock::now() < safe_until_.load();
}

std::string Lease::why_not_held() const {
  const std::scoped_lock lock(mutex_);
  return trouble_;
}

bool Lease::wait_until_held() const {
  const auto deadline = Clock::now() + length_ * 1.2 + std::chrono::seconds(2);
  while (!is_held() && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return is_held();
}

// A user who may not delete it hands it back.
void Lease::let_go() {
  const Json options = {
      {"preconditions",
       {{"resourceVersion", text_of(last_written_, {"metadata", "resourceVersion"})}}}};
  if (!deletes_when_done_ || kubernetes_
                                     .send({.method = "DELETE",
                                            .url = collection_ + '/' + lease_name,
                                            .headers = {"Content-Type: application/json"},
                                            .body = options.dump()})
                                     .status != 200) {
    claim(last_written_, "");
  }
}

void Lease::set_trouble(std::string trouble) {
  const std::scoped_lock lock(mutex_);
  trouble_ = std::move(trouble);
}

void Lease::keep(const std::stop_token& stop) {
  std::mutex sleeping;
  std::condition_variable_any alarm;
  for (bool is_last = false; !is_last;) {
    is_last = stop.stop_requested();
    try {
      if (!is_last) {
        try_to_hold();
      } else if (is_held()) {
        let_go();
      }
    } catch (const std::exception& error) {
      set_trouble(error.what());
    }
    std::unique_lock lock(sleeping);
    alarm.wait_for(lock, stop, length_ / (is_held() ? 5 : 15), [] { return false; });
  }
}

void Lease::try_to_hold() {
  const HttpResponse response = kubernetes_.send({.url = collection_ + '/' + lease_name});
  if (response.status == 404) {
    claim({{"metadata", {{"name", lease_name}}}}, identity_);
    return;
  }
  if (response.status != 200) {
    throw std::runtime_error(fmt::format("reading it gives {}", response.status));
  }
  const Json lease = parse_json(response.body);
  if (const std::string version = text_of(lease, {"metadata", "resourceVersion"});
      std::exchange(seen_version_, version) != version) {
    seen_at_ = Clock::now();
  }
  const std::string holder = text_of(lease, {"spec", "holderIdentity"});
  const Json& its_length_s = part_of(lease, {"spec", "leaseDurationSeconds"});
  const std::chrono::duration<double> unchanged = Clock::now() - seen_at_;
  if (holder.empty() || holder == identity_ || its_length_s < Json(unchanged.count())) {
    claim(lease, identity_);
  } else {
    safe_until_ = Clock::time_point();
    set_trouble(excerpt(holder) + " holds it");
  }
}

// With the version that was read, so of two copies one gets 409.
void Lease::claim(Json lease, const std::string& holder) {
  const bool exists = lease["metadata"].contains("resourceVersion");
  if (text_of(lease, {"spec", "holderIdentity"}) != holder) {
    lease["spec"]["acquireTime"] = lease_time();
  }
  lease["spec"].update({{"holderIdentity", holder},
                        {"leaseDurationSeconds", std::lround(std::ceil(length_.count()))},
                        {"renewTime", lease_time()}});
  const Clock::time_point sent = Clock::now();
  const HttpResponse response =
      kubernetes_.send({.method = exists ? "PUT" : "POST",
                        .url = exists ? collection_ + '/' + lease_name : collection_,
                        .headers = {"Content-Type: application/json"},
                        .body = lease.dump()});
  if (response.status / 100 != 2) {
    throw std::runtime_error(fmt::format("writing it gives {}", response.status));
  }
  last_written_ = parse_json(response.body);
  is_new_ = is_new_ || !exists;
  safe_until_ = sent + std::chrono::duration_cast<Clock::duration>(length_ * 2 / 3);
}

}  // namespace edgewise
