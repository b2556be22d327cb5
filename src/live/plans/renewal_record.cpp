#include "live/plans/renewal_record.h"

#include <fmt/format.h>

#include <cmath>
#include <condition_variable>
#include <random>

#include "cluster/prometheus/client.h"
#include "io/subprocess.h"
#include "io/text_table.h"
#include "io/timestamps.h"

namespace edgewise {

RenewalRecord::RenewalRecord(const ClusterAccess& access, const std::string& kubernetes_namespace,
                             const Json& owners, Seconds patience_s)
    : kubernetes_(access),
      store_(kubernetes_, kubernetes_namespace, owners),
      id_(fmt::format("{}_{:08x}", own_host_name(), std::random_device()())),
      patience_s_(patience_s) {
  PlanIndex::Renewal last;
  store_.change_index([&](PlanIndex& index) {
    const UnixTime now = time_now();
    if (index.has_live_renewal(now)) {
      throw std::runtime_error(fmt::format(
          "another re-plan began at {}; wait for it, or until {} if it was killed",
          format_timestamp(index.renewal.started), format_timestamp(index.renewal.alive_until)));
    }
    last = std::exchange(
        index.renewal,
        {.id = id_, .started = std::floor(now), .alive_until = std::ceil(now + patience_s)});
  });
  if (!last.id.empty() && last.failure.empty()) {
    store_.announce("RenewalFailed",
                    fmt::format("the re-plan of {} was killed, or lost the cluster",
                                format_timestamp(last.started)),
                    true);
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) { put_off_until(stop); });
}

void RenewalRecord::put_off_until(const std::stop_token& stop) {
  std::mutex sleeping;
  std::condition_variable_any alarm;
  std::unique_lock lock(sleeping);
  while (!alarm.wait_for(lock, stop, std::chrono::duration<double>(patience_s_ / 4),
                         [&] { return stop.stop_requested(); })) {
    try {
      // An index that has been deleted, as by an uninstall, is not made again.
      store_.change_index([&](PlanIndex& index) {
        if (index.renewal.id != id_) {
          throw std::runtime_error("it is no longer in the index");
        }
        index.renewal.alive_until = std::ceil(time_now() + patience_s_);
      });
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "warning: this re-plan cannot say that it lives: {}\n", error.what());
    }
  }
}

void RenewalRecord::end_in(PlanIndex& index) const {
  if (index.renewal.id != id_) {
    throw std::runtime_error("a later re-plan has begun, or the index was deleted");
  }
  index.renewal = {};
}

void RenewalRecord::fail(const std::string& why) {
  constexpr std::size_t longest = 700;
  const std::string failure = on_one_line(why.empty() ? "it failed" : why.substr(0, longest));
  heartbeat_ = {};
  try {
    store_.change_index([&](PlanIndex& index) {
      const PlanIndex::Renewal own = index.renewal;
      end_in(index);
      index.renewal = own;
      index.renewal.failure = failure;
    });
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warning: the failure is not recorded: {}\n", error.what());
  }
  store_.announce("RenewalFailed", "no plan was made, and the running one stays: " + failure, true);
}

}  // namespace edgewise
