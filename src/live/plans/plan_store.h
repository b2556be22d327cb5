#pragma once

#include <functional>
#include <optional>

#include "cluster/kubernetes/client.h"
#include "io/output_folder.h"
#include "live/act/writer.h"
#include "live/plans/plan_index.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

// The plans that are kept in a namespace's ConfigMaps. A plan's files are written first, and the
// index last and only if it is still as it was read, so a writer may die at any point. It needs no
// Lease. Every function throws std::runtime_error if the cluster fails.
class PlanStore {
 public:
  // `owners`, if given, become the ownerReferences of the index, which owns all the rest.
  PlanStore(Kubernetes& kubernetes, std::string kubernetes_namespace, Json owners = nullptr);

  // These three throw InputError if what is stored is damaged, missing or forbidden.
  std::optional<PlanIndex> read_index();  // nothing if there is no store
  StandalonePlan read_plan(const KeptPlan& plan);
  OutputFiles read_files(const KeptPlan& plan);
  bool is_whole(const KeptPlan& plan);

  // Makes the index if there is none. `change` is called again if another writer came between, and
  // may throw to leave the index as it is.
  using Change = std::function<void(PlanIndex&)>;
  PlanIndex change_index(const Change& change);

  // Stores `files`, which have a plan.json, and lists the plan in the same write that makes
  // `change`. A file other than the plan that is too large is left out, with a warning.
  struct Kept {
    int number = 0;
    std::vector<std::string> warnings;
  };
  Kept keep(KeptPlan plan, const OutputFiles& files,
            const std::function<void(PlanIndex&, int number)>& change);

  // Deletes the files of plans that the index has forgotten, or that a dead writer left.
  void delete_strays();

  // As an Event on the index. A failure is only a warning, since the index says the same.
  void announce(const std::string& code, const std::string& message, bool is_problem);

 private:
  Json read_object(const std::string& name);
  std::optional<PlanIndex> index_in(const Json& object);
  OutputFiles read_part(const std::string& name);
  void write_part(const std::string& name, int number, const Json& packed);
  void require(const WriteResult& result, const std::string& name) const;
  std::string title_of(const std::string& name) const;

  Kubernetes* kubernetes_;
  std::string namespace_;
  Json owners_;
  std::string index_uid_;
};

}  // namespace edgewise
