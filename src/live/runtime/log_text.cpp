#include "live/runtime/log_text.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/text_table.h"

namespace edgewise {
namespace {

std::string start_text(const Json& entry) {
  const std::string applies = text_of(entry, {"applies"});
  std::string text = fmt::format(
      "Started with the plan {}. {}", text_of(entry, {"plan"}),
      applies.empty() ? "It only watches, and changes nothing." : "It applies " + applies + '.');
  if (entry.contains("port")) {
    text += fmt::format(" Its status is on port {}.", entry["port"].dump());
  }
  return text;
}

std::string event_text(const Json& entry) {
  const std::string space = text_of(entry, {"namespace"});
  const std::string subject =
      text_of(entry, {"kind"}) == "Lease"
          ? ""
          : fmt::format(" {}{}{}", space, space.empty() ? "" : "/", text_of(entry, {"name"}));
  return fmt::format("{}{}{}: {}", entry["type"] == "problem" ? "PROBLEM " : "",
                     text_of(entry, {"code"}), subject, text_of(entry, {"message"}));
}

std::string wanted_text(const Json& tenant) {
  if (!tenant.contains("want")) {
    return "is left as it is";
  }
  const Json& want = tenant["want"];
  return want["min"] == want["max"]
             ? fmt::format("is to have a count of {}", want["min"].dump())
             : fmt::format("is to have {} to {} pods", want["min"].dump(), want["max"].dump());
}

std::string power_text(const Json& power) {
  std::string text;
  for (const char* order : {"start", "drain"}) {
    if (power.contains(order)) {
      text += fmt::format("{} {}: ", order,
                          fmt::join(power[order].get<std::vector<std::string>>(), ", "));
    }
  }
  return "Servers: " + text + text_of(power, {"reason"});
}

std::string would_be_off_text(const Json& servers) {
  return servers.empty() ? "Under the plan, every server would be on"
                         : fmt::format("Under the plan, these would be off: {}",
                                       fmt::join(servers.get<std::vector<std::string>>(), ", "));
}

}  // namespace

bool LogText::is_news(const std::string& subject, const std::string& text) {
  return std::exchange(last_said_[subject], text) != text;
}

std::string LogText::lines_for(const Json& entry) {
  std::string lines;
  const auto say = [&](const std::string& text) {
    lines += fmt::format("{}  {}\n", text_of(entry, {"time"}), on_one_line(text));
  };
  const auto say_if_new = [&](const std::string& subject, const std::string& text) {
    if (is_news(subject, text)) {
      say(text);
    }
  };
  const std::string type = text_of(entry, {"type"});
  if (type == "start") {
    is_watching_ = text_of(entry, {"applies"}).empty();
    say(start_text(entry));
  } else if (type == "standby") {
    say_if_new("lease", "Standing by for the Lease: " + text_of(entry, {"lease"}));
  } else if (type == "decision") {
    last_said_.erase("lease");
    for (const auto& tenant : entry["tenants"].items()) {
      // A reason may change at every step, so it is given only with a new count.
      if (const std::string wanted = wanted_text(tenant.value());
          is_news("tenant " + tenant.key(), wanted)) {
        say(fmt::format("{} {}: {}", tenant.key(), wanted, text_of(tenant.value(), {"reason"})));
      }
    }
    // A watcher's orders are never carried out, so only its replay tells of the servers.
    if (!is_watching_) {
      say_if_new("power", power_text(entry["power"]));
    }
    if (entry.contains("would_be_off")) {
      say_if_new("shadow", would_be_off_text(entry["would_be_off"]));
    }
  } else {
    say(event_text(entry));
  }
  return lines;
}

}  // namespace edgewise
