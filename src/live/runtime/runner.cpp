#include "live/runtime/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "live/live_site.h"
#include "live/runtime/plan_source.h"
#include "live/runtime/recording.h"
#include "live/runtime/state_store.h"
#include "live/runtime/status_server.h"
#include "live/runtime/status_store.h"
#include "model/errors.h"
#include "policy/controller.h"
#include "policy/controller_state.h"

namespace edgewise {
namespace {

Seconds time_under(const StandalonePlan& plan) {
  return time_now() - plan.history_start;
}

Json controller_state_for(const StandalonePlan& plan, const StoredState& stored) {
  const Json& state = part_of(stored.state, "controller");
  return state.is_null() || stored.plan == plan.fingerprint
             ? state
             : carried_over(state, Controller(plan.site, plan.policy).state(), time_under(plan));
}

// The controller and the site under one plan. It is made anew when the plan changes, and when the
// Lease is regained.
struct ActivePlan {
  ActivePlan(const StandalonePlan& plan, const LiveParts& parts, const StoredState& stored)
      : controller(plan.site, plan.policy, controller_state_for(plan, stored),
                   parts.options->for_controller()),
        site(plan, parts, part_of(stored.state, "site")) {}

  Json state() const { return {{"controller", controller.state()}, {"site", site.state()}}; }

  Controller controller;
  LiveSite site;
  bool has_decided = false;
};

Json power_to_json(const Site& site, const PowerAdvice& power) {
  Json json = {{"reason", power.reason}};
  for (const ServerOrder& order : power.orders) {
    json[order.action == ServerOrder::Action::start ? "start" : "drain"].push_back(
        site.servers[order.server].name);
  }
  return json;
}

Json servers_that_would_be_off(const Status& status) {
  Json names = Json::array();
  for (const ServerStatus& server : status.servers) {
    if (server.would_be_off.value_or(false)) {
      names.push_back(server.name);
    }
  }
  return names;
}

class Runner {
 public:
  Runner(const RunSettings& settings, StandalonePlan plan)
      : settings_(&settings),
        options_(&settings.options),
        source_(settings.plan, settings.prometheus.url, plan),
        plan_(std::move(plan)),
        journal_({"Lease", options_->lease_namespace, lease_name}, settings.logs_for_people),
        reader_(settings.access),
        sampler_(prometheus_settings()),
        writer_(options_->applies_anything() ? std::make_unique<Writer>(settings.access, *options_)
                                             : nullptr),
        hooks_(*options_) {
    if (settings.record) {
      recorder_.emplace(*settings.record);
    }
    if (settings.follows_renewals) {
      source_.follow_renewals(reader_.kubernetes(), options_->lease_namespace);
    }
    if (writer_ || settings.publishes_status) {
      publisher_.emplace(reader_.kubernetes(), writer_.get(), options_->lease_namespace,
                         settings.owner);
    }
    Json started = {
        {"type", "start"}, {"plan", plan_.fingerprint}, {"applies", options_->applied_words()}};
    if (settings.listen) {
      started["port"] = server_.emplace(*settings.listen).port();
    }
    journal_.log(started);
  }

  void run(const std::atomic<bool>& stop) {
    using Clock = std::chrono::steady_clock;
    while (!stop) {
      const auto due = Clock::now() + std::chrono::duration<double>(plan_.site.metrics.interval_s);
      const bool acted = step();
      while (!stop && Clock::now() < due && (acted || !may_act())) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
    }
    if (active_ && active_->has_decided) {
      let_go();
    }
  }

 private:
  void let_go() {
    if (writer_) {
      writer_->begin_step();
      try_on_cluster([&] {
        save();
        const Observation observation = active_->site.observe_without_samples();
        if (const Decision* last = active_->controller.let_go(observation, time_under(plan_))) {
          active_->site.apply(*last);
        }
      });
      writer_->publish(journal_.end_step(), journal_.self());
    }
    publish(status_as("stopped"));
  }

  bool may_act() const { return !writer_ || writer_->lease().is_held(); }

  std::optional<PrometheusSettings> prometheus_settings() const {
    PrometheusSettings prometheus = settings_->prometheus;
    prometheus.url = prometheus.url.empty() ? plan_.site.prometheus_url : prometheus.url;
    prometheus.timeout_s = std::clamp(plan_.site.metrics.interval_s / 2, 1.0, 10.0);
    prometheus.retries = false;
    return prometheus.url.empty() ? std::nullopt : std::optional(prometheus);
  }

  // Credentials that never worked are the user's to mend. Any later fault may pass.
  bool try_on_cluster(const std::function<void()>& work) {
    try {
      work();
      return has_reached_cluster_ = true;
    } catch (const std::runtime_error& error) {
      if (!has_reached_cluster_ && dynamic_cast<const InputError*>(&error) != nullptr) {
        throw;
      }
      journal_.warn(journal_.self(), "ClusterUnreadable", error.what());
      return false;
    }
  }

  void take_up_new_plan() {
    std::optional<StandalonePlan> plan = source_.successor_of(plan_.fingerprint, journal_);
    if (!plan) {
      return;
    }
    if (active_) {
      inherited_state_ = {plan_.fingerprint, active_->state()};
    }
    active_.reset();
    plan_ = std::move(*plan);
    sampler_ = Sampler(prometheus_settings());
    journal_.note(journal_.self(), "PlanChanged", "it now runs " + plan_.fingerprint);
  }

  void start_from_the_plan_alone(const LiveParts& parts, const std::exception& error) {
    journal_.record({.subject = journal_.self(),
                     .code = "StateUnreadable",
                     .message = fmt::format("starting from the plan alone: {}", error.what()),
                     .is_problem = true});
    active_.emplace(plan_, parts, StoredState());
  }

  void activate_plan() {
    const LiveParts parts{options_, &reader_, &sampler_, &journal_, writer_.get(), &hooks_};
    try {
      if (inherited_state_.state.is_null() && writer_) {
        inherited_state_ = load_state(reader_.kubernetes(), options_->lease_namespace);
      } else if (inherited_state_.state.is_null() && publisher_) {
        inherited_state_.state = {{"site", publisher_->last_tallies()}};
      }
      active_.emplace(plan_, parts, std::exchange(inherited_state_, {}));
    } catch (const ValueError& error) {
      start_from_the_plan_alone(parts, error);
    } catch (const Json::exception& error) {
      start_from_the_plan_alone(parts, error);
    }
    if (recorder_) {
      recorder_->start(plan_, options_->for_controller(), active_->controller.state());
    }
  }

  void save() {
    const WriteResult result =
        save_state(*writer_, options_->lease_namespace, plan_.fingerprint, active_->state());
    state_fault_ = result.ok() ? "" : result.message;
  }

  void log(const Decision& decision) {
    Status status;
    active_->site.describe(status);
    Json line = {{"type", "decision"},
                 {"tenants", tenants_to_json(status.tenants)},
                 {"power", power_to_json(plan_.site, decision.power)}};
    if (!writer_ && status.would_save) {
      line["would_be_off"] = servers_that_would_be_off(status);
      line["would_save_kwh"] = status.would_save->joules / joules_per_kwh;
    }
    journal_.log(line);
  }

  void decide() {
    take_up_new_plan();
    if (!active_) {
      activate_plan();
    }
    const Seconds now = time_under(plan_);
    const Observation observation = active_->site.observe_at(now);
    const Decision& decision = active_->controller.step(observation, now);
    active_->has_decided = true;
    active_->site.apply(decision);
    if (recorder_) {
      recorder_->add(observation, active_->site.layout_if_read(), decision, now);
    }
    log(decision);
    // A node's boot is counted in the state, and must not be lost with it.
    constexpr int steps_between_saves = 4;
    if ((++steps_ % steps_between_saves == 0 || !decision.nodes.empty()) && writer_) {
      save();
    }
    if (!state_fault_.empty()) {
      journal_.warn(journal_.self(), "StateNotSaved", state_fault_);
    }
  }

  void stand_by() {
    active_.reset();
    inherited_state_ = {};
    hooks_.forget_ended();
    take_up_new_plan();
    reader_.kubernetes().get("/api/v1/nodes?limit=1");
    journal_.log({{"type", "standby"}, {"lease", writer_->lease().why_not_held()}});
  }

  // Whether this copy had the right to act.
  bool step() {
    const bool acts = may_act();
    if (writer_) {
      writer_->begin_step();
    }
    const bool is_ready = try_on_cluster([&] { acts ? decide() : stand_by(); });
    if (acts && publisher_ && !publisher_->fault().empty()) {
      journal_.warn(journal_.self(), "StatusNotPublished", publisher_->fault());
    }
    const std::vector<JournalEntry> entries = journal_.end_step();
    const char* role_with_lease = acts ? "acting" : "standing by";
    Status status = status_as(writer_ ? role_with_lease : "watching");
    status.is_ready = is_ready;
    if (server_) {
      server_->show(status, 5 * minute_s + 2 * plan_.site.metrics.interval_s);
    }
    if (writer_) {
      writer_->publish(entries, journal_.self());
    }
    if (acts && is_ready) {
      publish(status);
    }
    return acts;
  }

  Status status_as(std::string role) {
    Status status{.role = std::move(role),
                  .applies = options_->applied_words(),
                  .plan = plan_.fingerprint,
                  .follows = source_.follows(),
                  .steps = steps_,
                  .api_calls = reader_.kubernetes().calls() + (writer_ ? writer_->calls() : 0),
                  .prometheus_calls = sampler_.calls(),
                  .problems = journal_.problems(),
                  .counts = journal_.counts()};
    if (active_) {
      active_->site.describe(status);
    }
    return status;
  }

  void publish(const Status& status) {
    if (publisher_) {
      publisher_->publish(status, writer_ ? Json() : active_->site.state(),
                          plan_.site.metrics.interval_s);
    }
  }

  const RunSettings* settings_;
  const LiveOptions* options_;
  PlanSource source_;
  StandalonePlan plan_;
  Journal journal_;
  ClusterReader reader_;
  Sampler sampler_;
  std::unique_ptr<Writer> writer_;  // none if it only watches
  PowerHooks hooks_;
  std::optional<Recorder> recorder_;
  std::optional<StatusServer> server_;
  std::optional<StatusPublisher> publisher_;
  std::optional<ActivePlan> active_;
  StoredState inherited_state_;  // from the plan that ran before this one

  std::string state_fault_;
  bool has_reached_cluster_ = false;
  std::int64_t steps_ = 0;
};

}  // namespace

void run_live(const RunSettings& settings, StandalonePlan plan, const std::atomic<bool>& stop) {
  Runner(settings, std::move(plan)).run(stop);
}

}  // namespace edgewise
