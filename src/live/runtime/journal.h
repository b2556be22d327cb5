#pragma once

#include <map>
#include <string>
#include <vector>

#include "live/runtime/log_text.h"
#include "model/json.h"

namespace edgewise {

// The object that an entry is about.
struct Subject {
  std::string kind;  // Node, Deployment, HorizontalPodAutoscaler, Lease or ConfigMap
  std::string kubernetes_namespace;
  std::string name;
  std::string uid;
};

struct JournalEntry {
  Subject subject;
  std::string code;  // in CamelCase, as an Event's reason
  std::string message;
  bool is_problem = false;
};

// The log on standard output, as JSON Lines or for people, and what is to become Kubernetes Events.
class Journal {
 public:
  explicit Journal(Subject self, bool is_for_people = false)
      : self_(std::move(self)), is_for_people_(is_for_people) {}

  const Subject& self() const { return self_; }

  void log(const Json& fields);
  // Each logs an entry at once. `note` is for an action that was taken.
  void record(const JournalEntry& entry);
  void note(const Subject& subject, std::string code, std::string message);
  // Something that is wrong for as long as every step says so. It is logged when it begins.
  void warn(const Subject& subject, std::string code, std::string message);

  // Gives the entries that are new since the last call.
  std::vector<JournalEntry> end_step();
  std::vector<JournalEntry> problems() const;
  const std::map<std::string, std::int64_t>& counts() const { return counts_; }  // by code

 private:
  Subject self_;
  bool is_for_people_;
  LogText text_;
  std::vector<JournalEntry> unpublished_;
  std::map<std::string, JournalEntry> ongoing_;
  std::map<std::string, JournalEntry> in_this_step_;
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace edgewise
