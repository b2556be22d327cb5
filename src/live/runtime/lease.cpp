#include "live/runtime/lease.h"

#include <fmt/format.h>

#include <cmath>
#include <condition_variable>
#include <random>
#include <utility>

#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "io/subprocess.h"
#include "io/timestamps.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

// Says that the holder can list the Leases of all namespaces. Its value is the holder's name,
// because an older release that takes the Lease over leaves the annotation in place.
constexpr const char* lists_leases_annotation = "edgewise/sees-rivals";
// Says in the same way that the holder is a controller, which stands by if the Lease is borrowed.
constexpr const char* lends_annotation = "edgewise/lends";

std::string holder_of(const Json& lease) {
  return text_of(lease, {"spec", "holderIdentity"});
}

// The API server wants exactly six decimals.
std::string lease_time() {
  return format_local(time_now(), "%Y-%m-%dT%H:%M:%S.000000Z", "UTC");
}

}  // namespace

Lease::Lease(const ClusterAccess& access, const LiveOptions& options)
    : kubernetes_(access, options.lease_s / 3),
      lease_namespace_(options.lease_namespace),
      collection_(leases_in(options.lease_namespace)),
      identity_(fmt::format("{}_{:08x}", own_host_name(), std::random_device()())),
      length_(options.lease_s),
      use_(options.lease_use),
      renewer_([this](const std::stop_token& stop) { renew_until(stop); }) {}

bool Lease::is_held() const {
  const Clock::time_point now = Clock::now();
  return now >= lender_stops_at_.load() && now < safe_until_.load();
}

std::string Lease::why_not_held() const {
  const std::scoped_lock lock(mutex_);
  return why_not_held_;
}

std::optional<std::string> Lease::wait_to_acquire() const {
  const auto patience =
      std::chrono::duration_cast<Clock::duration>(length_ * 1.2) + std::chrono::seconds(2);
  const Clock::time_point began = Clock::now();
  while (!is_held() && Clock::now() < std::max(began, lender_stops_at_.load()) + patience) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return is_held() ? std::nullopt
                   : std::optional(fmt::format("the Lease {}/{} is not free ({}); stop `edgewise "
                                               "run` first, or it would undo this",
                                               lease_namespace_, lease_name, why_not_held()));
}

// If the Lease is not to be deleted, or the user may not delete it, its holder is cleared.
void Lease::release() {
  const Json options = {
      {"preconditions",
       {{"resourceVersion", text_of(last_written_, {"metadata", "resourceVersion"})}}}};
  const HttpRequest deletion{.method = "DELETE",
                             .url = collection_ + '/' + lease_name,
                             .headers = {"Content-Type: application/json"},
                             .body = options.dump()};
  if (!deletes_when_done_ || kubernetes_.send(deletion).status != 200) {
    write(last_written_, "");
  }
}

void Lease::set_why_not_held(std::string why) {
  const std::scoped_lock lock(mutex_);
  why_not_held_ = std::move(why);
}

void Lease::renew_until(const std::stop_token& stop) {
  std::mutex sleeping;
  std::condition_variable_any alarm;
  std::minstd_rand random(std::random_device{}());
  // Two copies that have yielded to each other must not try again at the same moment.
  std::uniform_real_distribution<double> jitter(0.5, 1);
  for (bool is_last = false; !is_last;) {
    is_last = stop.stop_requested();
    try {
      if (!is_last) {
        try_to_hold();
      } else if (is_held()) {
        release();
      }
    } catch (const std::exception& error) {
      set_why_not_held(error.what());
    }
    std::unique_lock lock(sleeping);
    alarm.wait_for(lock, stop, is_held() ? length_ / 5 : length_ / 15 * jitter(random),
                   [] { return false; });
  }
}

void Lease::try_to_hold() {
  // This namespace's Lease and the others' are read every time, so that the waits for two dead
  // copies do not add up.
  std::optional<OtherLease> other = find_other_lease();
  const Clock::time_point asked = Clock::now();
  const Json own = read_own();
  const bool is_alive = is_live(own, asked);
  if (holder_of(own) != identity_) {
    safe_until_ = Clock::time_point();
    if (is_alive && !may_borrow(own)) {
      set_why_not_held(excerpt(holder_of(own)) + " holds it");
      return;
    }
  }
  if (other && !(is_held() && other->sees_us)) {
    yield_to(*other, own);
    return;
  }
  const Clock::time_point sent = Clock::now();
  write(own, identity_);
  if (is_alive && holder_of(own) != identity_) {
    // The lender may not notice, and then writes for as long as its last renewal lets it.
    has_borrowed_ = true;
    lender_stops_at_ =
        Clock::now() + std::chrono::seconds(own["spec"]["leaseDurationSeconds"].get<int>());
  }
  // If two copies claim at once, at least one sees the other in this second listing. A late renewal
  // counts as a claim, since another copy may have taken this one for dead.
  if (!is_held() && can_list_) {
    other = find_other_lease();
    if (other) {
      yield_to(*other, last_written_);
      return;
    }
  }
  safe_until_ = sent + std::chrono::duration_cast<Clock::duration>(length_ * 2 / 3);
}

// Only once: a borrower that has lost the Lease again must not fight for it.
bool Lease::may_borrow(const Json& lease) const {
  return use_ == LiveOptions::LeaseUse::borrows && !has_borrowed_ &&
         text_of(lease, {"metadata", "annotations", lends_annotation}) == holder_of(lease);
}

// If the Lease does not exist yet, this gives one with no resourceVersion.
Json Lease::read_own() {
  const HttpResponse response = kubernetes_.send({.url = collection_ + '/' + lease_name});
  if (response.status == 404) {
    return {{"metadata", {{"name", lease_name}, {"namespace", lease_namespace_}}}};
  }
  if (response.status != 200) {
    throw std::runtime_error(fmt::format("reading it gives {}", response.status));
  }
  return parse_json(response.body);
}

// Whether the Lease has a holder and has changed within its duration. Time is counted only up to
// `asked`, so that a slow reply cannot make it seem expired.
bool Lease::is_live(const Json& lease, Clock::time_point asked) {
  LastChange& seen = last_changes_[text_of(lease, {"metadata", "namespace"})];
  if (const std::string version = text_of(lease, {"metadata", "resourceVersion"});
      version != seen.version) {
    seen = {.version = version, .since = Clock::now()};
  }
  const std::chrono::duration<double> unchanged = asked - seen.since;
  const Json& its_length_s = part_of(lease, {"spec", "leaseDurationSeconds"});
  return !holder_of(lease).empty() && its_length_s.is_number() &&
         unchanged.count() <= its_length_s.get<double>();
}

// A live Lease in another namespace. If there are several, it prefers one whose holder cannot see
// this copy's.
std::optional<Lease::OtherLease> Lease::find_other_lease() {
  const Clock::time_point asked = Clock::now();
  const Kubernetes::Listed listed = kubernetes_.list_if_allowed(fmt::format(
      "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name%3D{}", lease_name));
  can_list_ = !listed.is_forbidden;
  std::optional<OtherLease> other;
  for (const Json& lease : listed.items) {
    const std::string its_namespace = text_of(lease, {"metadata", "namespace"});
    if (its_namespace != lease_namespace_ && is_live(lease, asked) && (!other || other->sees_us)) {
      const std::string holder = holder_of(lease);
      other = OtherLease{
          .description =
              fmt::format("{} holds the one in the namespace {}", excerpt(holder), its_namespace),
          .sees_us =
              text_of(lease, {"metadata", "annotations", lists_leases_annotation}) == holder};
    }
  }
  return other;
}

void Lease::yield_to(const OtherLease& other, const Json& own) {
  set_why_not_held(other.description);
  safe_until_ = Clock::time_point();
  if (holder_of(own) == identity_) {
    write(own, "");
  }
}

// The write carries the resourceVersion that was read, so if two copies write, one gets 409.
void Lease::write(Json lease, const std::string& holder) {
  const bool exists = lease["metadata"].contains("resourceVersion");
  if (holder_of(lease) != holder) {
    lease["spec"]["acquireTime"] = lease_time();
  }
  lease["spec"].update({{"holderIdentity", holder},
                        {"leaseDurationSeconds", std::lround(std::ceil(length_.count()))},
                        {"renewTime", lease_time()}});
  lease["metadata"]["annotations"][lists_leases_annotation] = can_list_ ? holder : "";
  lease["metadata"]["annotations"][lends_annotation] =
      use_ == LiveOptions::LeaseUse::lends ? holder : "";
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
}

}  // namespace edgewise
