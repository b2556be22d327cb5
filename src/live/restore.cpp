#include "live/restore.h"

#include <fmt/format.h>

#include <thread>

#include "formats/json_text.h"
#include "live/power_mark.h"
#include "live/snapshot.h"

namespace edgewise {
namespace {

void wait_for_lease(const Lease& lease, const LiveOptions& options) {
  constexpr auto pause = std::chrono::milliseconds(50);
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(options.lease_s * 1.2 + 2);
  while (!lease.is_held()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(fmt::format(
          "the Lease {}/{} is not free ({}); stop `edgewise run` first, or it would undo this",
          options.home, lease_name, lease.why_not_held()));
    }
    std::this_thread::sleep_for(pause);
  }
}

// Each gives why it is left as it is, or nothing.

std::optional<std::string> fault_in(const Writer::Result& result) {
  return result.ok() ? std::nullopt : std::optional(result.message);
}

// Kubernetes keeps pods off a node until it is Ready, so there is no need to wait for that.
std::optional<std::string> restore_node(ClusterReader& reader, Writer& writer,
                                        const ClusterNode& node, const LiveOptions& options) {
  const auto mark = power_mark_of(node);
  if (!mark) {
    return fmt::format("its annotation {} cannot be read", power_annotation);
  }
  if (node.is_paused) {
    return "it is paused";
  }
  const bool may_be_off =
      mark->is_down() || (mark->stage != PowerMark::Stage::on && !node.is_ready);
  if (may_be_off && options.power_hook.empty() && !node.is_ready) {
    return "it is off; give --power-hook, or switch it on and run this again";
  }
  if (may_be_off && !options.power_hook.empty()) {
    if (auto failure = call_power_hook(options, "start", node.name)) {
      return failure;
    }
  }
  // Its version has changed if it came on.
  const Json fresh = parse_json(reader.kubernetes().get("/api/v1/nodes/" + node.name));
  return fault_in(write_power_mark(writer, node_from(fresh), {}));
}

}  // namespace

Restoration restore_cluster(const ClusterAccess& access, const LiveOptions& options) {
  ClusterReader reader(access);
  reader.read(false);  // a fault in the credentials shows here, and not as a wait for the Lease
  Writer writer(access, options);
  wait_for_lease(writer.lease(), options);
  const Snapshot snapshot = reader.read(false);

  Restoration restoration;
  const auto book = [&](const std::string& what, const std::optional<std::string>& fault) {
    (fault ? restoration.left : restoration.restored)
        .push_back(fault ? what + ": " + *fault : what);
    writer.begin_step();
  };
  for (const auto& [name, node] : snapshot.nodes) {
    if (!node.object->power_mark.empty()) {
      book("Node " + name, restore_node(reader, writer, *node.object, options));
      if (const auto mark = power_mark_of(*node.object);
          mark && mark->is_down() && node.object->is_ready &&
          snapshot.time - mark->since < options.shutdown_timeout_s) {
        restoration.warnings.push_back(fmt::format(
            "{} was told to stop moments ago and is still Ready; check that it stays on", name));
      }
    }
  }
  for (const auto& [name, deployment] : snapshot.deployments) {
    for (const Scalable* scalable : {&deployment.object->scalable, deployment.hpa}) {
      if (scalable != nullptr && !scalable->original.is_null()) {
        const auto& [kind, kubernetes_namespace, own_name, uid] = scalable->subject;
        // A Deployment that has got an HPA since is that HPA's to scale.
        const auto undo = scalable == &deployment.scalable() ? restore_original : forget_original;
        book(fmt::format("{} {}/{}", kind, kubernetes_namespace, own_name),
             fault_in(undo(writer, *scalable)));
      }
    }
  }
  return restoration;
}

}  // namespace edgewise
