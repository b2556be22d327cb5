#include "studies/training/checkpoint_folder.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>

#include "io/json_text.h"
#include "io/output_folder.h"
#include "model/errors.h"
#include "model/spelling.h"
#include "readers/site/site_file.h"
#include "studies/training/outputs.h"

namespace edgewise {
namespace {

constexpr int checkpoint_version = 1;
constexpr std::uintmax_t largest_checkpoint = 1 << 29;
constexpr std::size_t longest_header = 4096;

std::string checksum_of(std::string_view bytes) {
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string checksum_of_demand(const History& past, std::size_t tenant) {
  const Demand& demand = past.demand[tenant];
  std::vector<double> values{past.start, past.length_s, demand.start_of(0), demand.start_of(1)};
  for (std::size_t interval = 0; interval < demand.intervals(); ++interval) {
    values.push_back(demand.is_known(interval) ? demand.rate(interval) : -1);
  }
  learning::Archive archive;
  archive(values);
  return checksum_of(archive.bytes());
}

std::string checksum_of_settings(Site site, std::size_t tenant) {
  site.name.clear();
  return checksum_of(compact_text(site_to_json(site_of_tenant(std::move(site), tenant))));
}

std::filesystem::path checkpoint_name(const TrainingSpec& spec) {
  return fmt::format("checkpoints/{}-seed{}.checkpoint", name_of(spec.algorithm), spec.seed);
}

std::string read_checkpoint(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > largest_checkpoint) {
    throw ValueError(error ? error.message() : "it is larger than any checkpoint");
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw ValueError("it cannot be read");
  }
  return bytes;
}

// Gives the run's bytes.
std::string_view checked_body(std::string_view file, const Json& identity) {
  const std::size_t line_end = file.substr(0, longest_header).find('\n');
  const Json header = line_end == std::string_view::npos
                          ? Json()
                          : Json::parse(file.substr(0, line_end), nullptr, false);
  if (!header.contains("edgewise_checkpoint")) {
    throw ValueError("it is damaged, or not a checkpoint");
  }
  if (header["edgewise_checkpoint"] != checkpoint_version) {
    throw ValueError(fmt::format("it has version {}, and this edgewise reads version {}",
                                 excerpt(header["edgewise_checkpoint"].dump()),
                                 checkpoint_version));
  }
  const std::string_view body = file.substr(line_end + 1);
  if (header.value("crc32", Json()) != checksum_of(body)) {
    throw ValueError("it is damaged: its checksum is wrong");
  }
  for (const auto& [key, value] : identity.items()) {
    if (const Json saved = header.value(key, Json()); saved != value) {
      throw ValueError(fmt::format("it is of another run: {} was {} and is now {}", key,
                                   excerpt(saved.dump()), value.dump()));
    }
  }
  return body;
}

}  // namespace

CheckpointFolder::CheckpointFolder(std::filesystem::path output, const Scenario& scenario,
                                   const TrainingOptions& options, bool resumes)
    : output_(std::move(output)),
      resumes_(resumes),
      subject_({{"tenant", scenario.site.tenants[options.tenant].name},
                {"first_seed", options.seed},
                {"site_settings", checksum_of_settings(scenario.site, options.tenant)},
                {"fitted_demand", checksum_of_demand(past_of(scenario.history, scenario.held_out),
                                                     options.tenant)}}) {
  check_output_folder(output_ / "checkpoints");
  const auto is_there = [&](const TrainingSpec& spec) {
    return std::filesystem::exists(output_ / checkpoint_name(spec));
  };
  if (resumes && std::ranges::none_of(options.runs, is_there)) {
    throw InputError(
        fmt::format("--resume: {} is not there; give the -o and --seed of the earlier run, or "
                    "leave out --resume",
                    (output_ / checkpoint_name(options.runs.front())).string()));
  }
}

std::string CheckpointFolder::place_of(const TrainingSpec& spec) const {
  return (output_ / checkpoint_name(spec)).string();
}

Json CheckpointFolder::identity_of(const TrainingSpec& spec) const {
  Json identity = subject_;
  identity.update({{"algorithm", name_of(spec.algorithm)},
                   {"seed", spec.seed},
                   {"reward", reward_names()[static_cast<int>(spec.reward)]},
                   {"steps", spec.steps}});
  identity.update(hyperparameters_to_json(spec));
  return identity;
}

void CheckpointFolder::load(const TrainingSpec& spec, AgentTraining& training) {
  const std::string place = place_of(spec);
  if (!resumes_ || !std::filesystem::exists(place)) {
    return;
  }
  try {
    const std::string file = read_checkpoint(place);
    learning::Archive archive(checked_body(file, identity_of(spec)));
    training.archive(archive);
  } catch (const ValueError& error) {
    throw InputError(fmt::format(
        "{}: {}; give the site and flags that wrote it, or delete it to start that run again",
        place, error.what()));
  }
}

void CheckpointFolder::save(const TrainingSpec& spec, AgentTraining& training) {
  learning::Archive archive;
  training.archive(archive);
  Json header = {{"edgewise_checkpoint", checkpoint_version},
                 {"step", training.steps()},
                 {"crc32", checksum_of(archive.bytes())}};
  header.update(identity_of(spec));
  const std::lock_guard one_at_a_time(writing_);
  write_outputs(output_, {{checkpoint_name(spec), header.dump() + '\n' + archive.bytes()}});
}

}  // namespace edgewise
