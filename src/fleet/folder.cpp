#include "fleet/folder.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "cluster/prometheus/client.h"
#include "fleet/outputs.h"
#include "io/json_text.h"
#include "io/output_folder.h"
#include "io/subprocess.h"
#include "io/text_file.h"
#include "io/timestamps.h"

namespace edgewise {
namespace {

constexpr int record_version = 1;
constexpr const char* record_name = "fleet-record.json";
constexpr const char* this_program = "/proc/self/exe";

// Held until it is destroyed, or the process ends.
std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_on(const std::filesystem::path& path) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "a"), std::fclose);
  if (!file || flock(fileno(file.get()), LOCK_EX) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot lock " + path.string());
  }
  return file;
}

}  // namespace

FleetFolder::FleetFolder(std::filesystem::path path, Planning planning)
    : path_(std::move(path)),
      planning_(std::move(planning)),
      salt_(fingerprint_of({this_program}, fmt::format("{}", fmt::join(planning_.flags, "\n")))) {
  check_output_folder(path_);
  std::filesystem::create_directories(path_);
}

// Demand from Prometheus changes while no file does, so a site that asks for it is planned once a
// day.
std::string FleetFolder::fingerprint(const FleetSite& site) const {
  const SiteInputs inputs = inputs_of_site(site.file, planning_.overrides);
  const std::string day = inputs.asks_prometheus ? format_local(time_now(), "%F", "UTC") : "";
  return fingerprint_of(inputs.files, salt_ + day);
}

// The record of the site's last plan. Null if it is absent or damaged; the site is then planned
// again.
Json FleetFolder::record_of(const FleetSite& site) const try {
  Json record = parse_json(read_text(path_ / site.folder / record_name, 16));
  integer_at(record, "version", record_version, record_version);
  integer_at(record, "exit_status", 0, 255);
  record.at("row").update({{"label", site.label}, {"file", site.file.string()}});
  fleet_text(fleet_to_json({record["row"]}));  // it throws on a row that is not whole
  return record;
} catch (const std::exception&) {
  return {};
}

std::pair<Json, int> FleetFolder::plan(const FleetSite& site) const {
  const std::filesystem::path folder = path_ / site.folder;
  std::vector<std::string> command{this_program, "plan", "--output=" + folder.string(),
                                   fmt::format("--threads={}", planning_.threads)};
  command.insert(command.end(), planning_.flags.begin(), planning_.flags.end());
  command.push_back(site.file.string().starts_with('-') ? "." / site.file : site.file);

  // The summary is the sign that this run wrote its files: a site that no plan fits has none.
  std::error_code absent;
  const auto summary_time = [&] {
    return std::filesystem::last_write_time(folder / "summary.json", absent);
  };
  const auto before = summary_time();
  const auto [status, messages] = run_to_end(command);
  if (status != 1 && status != 2 && status <= 3 && summary_time() != before) {
    return {planned_row(site, parse_json(read_text(folder / "summary.json", 128))), status};
  }
  return {failed_row(site, status > 3 ? fmt::format("signal {} ended its plan", status - 128)
                                      : boost::trim_copy(messages)),
          status};
}

ExitStatus FleetFolder::update(const FleetSite& site) const try {
  const std::string inputs = fingerprint(site);
  Json record = record_of(site);
  const bool is_current = part_of(record, "inputs") == inputs &&
                          record["row"]["status"] != "failed" &&
                          std::filesystem::exists(path_ / site.folder / "plan.json");
  if (!is_current) {
    std::error_code absent;
    std::filesystem::remove(path_ / site.folder / record_name, absent);
    const auto [row, status] = plan(site);
    record = {
        {"version", record_version}, {"inputs", inputs}, {"exit_status", status}, {"row", row}};
    const std::scoped_lock lock(writing_);
    write_outputs(path_ / site.folder, {{record_name, json_text(record)}});
  }
  fmt::print(stderr, "{}: {}{}\n", site.label, record["row"]["status"].get<std::string>(),
             is_current ? ", unchanged" : "");
  const int status = record["exit_status"];
  return status > 3 ? ExitStatus::failed : static_cast<ExitStatus>(status);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}: {}\n", site.label, error.what());
  return ExitStatus::failed;
}

// Under a lock, so that the shard that writes last has also read last.
Json FleetFolder::gather(const std::vector<FleetSite>& sites) const {
  const auto lock = lock_on(path_ / ".lock");
  std::vector<Json> rows;
  for (const FleetSite& site : sites) {
    const Json record = record_of(site);
    rows.push_back(record.is_null() ? pending_row(site) : record["row"]);
  }
  Json fleet = fleet_to_json(rows);
  write_outputs(path_,
                {{"fleet.json", json_text(fleet)}, {"index.html", to_html(fleet_index(fleet))}});
  return fleet;
}

}  // namespace edgewise
