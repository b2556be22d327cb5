#include "world/kubernetes/power_meter.h"

#include <utility>

#include "model/power.h"

namespace edgewise {

PowerMeter::PowerMeter(const Site& site, Recording& recording)
    : site_(&site), recording_(&recording), gauges_(site.servers.size()) {
  if (recording.keeps_events) {
    with_typical_curves_ = site.servers;
    for (Server& server : with_typical_curves_) {
      server.power = server.power.curve.empty() ? with_typical_curve(server.power) : server.power;
    }
  }
  begin_minute();
}

Seconds PowerMeter::left_of_minute(Seconds time) const {
  return recording_->start_of(minute_) + recording_->length_of(minute_) - time;
}

void PowerMeter::begin_minute() {
  const Seconds length_s = recording_->length_of(minute_);
  for (Gauge& gauge : gauges_) {
    gauge.on_s = gauge.state == ServerState::on ? length_s : 0;
    gauge.booting_s = gauge.state == ServerState::booting ? length_s : 0;
    gauge.cpu_s = to_cores(gauge.steady_cpu) * length_s;
  }
}

void PowerMeter::enter_state(std::size_t server, ServerState state, Seconds time) {
  Gauge& gauge = gauges_[server];
  const auto change = [&](ServerState counted) {
    return ((state == counted ? 1 : 0) - (gauge.state == counted ? 1 : 0)) * left_of_minute(time);
  };
  gauge.on_s += change(ServerState::on);
  gauge.booting_s += change(ServerState::booting);
  gauge.state = state;
}

void PowerMeter::add_steady_load(std::size_t server, Millicores cpu, Seconds time) {
  gauges_[server].steady_cpu += cpu;
  gauges_[server].cpu_s += to_cores(cpu) * left_of_minute(time);
}

double PowerMeter::joules_of(const Server& server, const Gauge& gauge) const {
  const Seconds off_s = recording_->length_of(minute_) - gauge.on_s - gauge.booting_s;
  const double cores = gauge.on_s > 0 ? gauge.cpu_s / gauge.on_s : 0;
  return gauge.on_s * watts_at(server, to_cores(server.overhead.cpu) + cores) +
         gauge.booting_s * boot_watts(server) + off_s * server.power.standby;
}

void PowerMeter::end_minute(std::span<Seconds> server_cpu_s) {
  SiteMinute& booked = recording_->site[minute_];
  for (std::size_t server = 0; server < gauges_.size(); ++server) {
    Gauge& gauge = gauges_[server];
    gauge.cpu_s += std::exchange(server_cpu_s[server], 0);
    booked.server_s += gauge.on_s + gauge.booting_s;
    booked.joules += joules_of(site_->servers[server], gauge);
    if (recording_->keeps_events) {
      booked.joules_on_typical_curve += joules_of(with_typical_curves_[server], gauge);
    }
  }
  ++minute_;
  begin_minute();
}

}  // namespace edgewise
