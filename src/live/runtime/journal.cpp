#include "live/runtime/journal.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "io/timestamps.h"

namespace edgewise {

void Journal::log(const Json& fields) {
  Json line = {{"time", format_timestamp(std::floor(time_now()))}};
  line.update(fields);
  // A full disk or a closed pipe must not stop the controller.
  std::fputs((is_for_people_ ? text_.lines_for(line) : compact_text(line) + '\n').c_str(), stdout);
  std::fflush(stdout);
}

void Journal::record(const JournalEntry& entry) {
  log({{"type", entry.is_problem ? "problem" : "action"},
       {"code", entry.code},
       {"kind", entry.subject.kind},
       {"namespace", entry.subject.kubernetes_namespace},
       {"name", entry.subject.name},
       {"message", entry.message}});
  ++counts_[entry.code];
  unpublished_.push_back(entry);
}

void Journal::note(const Subject& subject, std::string code, std::string message) {
  record({subject, std::move(code), std::move(message)});
}

void Journal::warn(const Subject& subject, std::string code, std::string message) {
  const std::string key =
      fmt::format("{}/{}/{}/{}", code, subject.kind, subject.kubernetes_namespace, subject.name);
  const auto [entry, is_first] =
      in_this_step_.insert({key, {subject, std::move(code), std::move(message), true}});
  if (is_first && !ongoing_.contains(key)) {
    record(entry->second);
  }
}

std::vector<JournalEntry> Journal::end_step() {
  ongoing_ = std::exchange(in_this_step_, {});
  return std::exchange(unpublished_, {});
}

std::vector<JournalEntry> Journal::problems() const {
  std::vector<JournalEntry> entries;
  entries.reserve(ongoing_.size());
  for (const auto& [key, entry] : ongoing_) {
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace edgewise
