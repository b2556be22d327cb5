#include "readers/usage/usage_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "io/timestamps.h"
#include "model/errors.h"
#include "model/spelling.h"
#include "readers/table/headings.h"
#include "readers/usage/renamed_pods.h"
#include "readers/usage/usage_table.h"

namespace edgewise {
namespace {

using packing::Usage;

std::vector<std::filesystem::path> workload_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename().string();
    if (entry.is_regular_file(unreadable) && !name.starts_with('.') && !name.ends_with(".md")) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) {
    throw InputError(
        fmt::format("{}: no file to read; give a table, or a folder with a file for each workload",
                    folder.string()));
  }
  std::ranges::sort(files);
  return files;
}

Usage read_without_total(const UsageSource& source, std::vector<std::string>& notes) {
  Usage usage = read_usage_table(source, notes);
  std::vector<bool> is_total(usage.workloads());
  for (std::size_t workload = 0; usage.workloads() > 2 && workload < usage.workloads();
       ++workload) {
    const std::string& name = usage.names[workload];
    if (is_among(name, {"total", "totals", "grandtotal", "sum", "gesamt", "summe"})) {
      is_total[workload] = true;
      notes.push_back(fmt::format("{}: left out the column '{}', as a sum of the others",
                                  source.path.string(), excerpt(name)));
    }
  }
  remove_workloads(usage, is_total);
  if (usage.workloads() == 0) {
    throw InputError(fmt::format("{}: it holds only totals; add a column for each workload",
                                 source.path.string()));
  }
  return usage;
}

// Workloads come and go, so their files may cover different times.
Usage read_usage_folder(const UsageSource& folder, std::vector<std::string>& notes) {
  std::vector<Usage> parts;
  std::vector<std::string> names;
  std::unordered_map<std::string, std::string> file_of;
  UsageSource source = folder;
  for (const std::filesystem::path& file : workload_files(folder.path)) {
    source.path = file;
    std::vector<std::string> repeated_notes;
    const Usage& part =
        parts.emplace_back(read_without_total(source, parts.empty() ? notes : repeated_notes));
    if (part.interval_s != parts.front().interval_s) {
      throw InputError(fmt::format("{}: its interval is {} and that of {} is {}; export them alike",
                                   file.string(), format_duration(part.interval_s),
                                   file_of[names.front()],
                                   format_duration(parts.front().interval_s)));
    }
    for (const std::string& name : part.names) {
      names.push_back(part.workloads() == 1 ? workload_named_after(file) : name);
      if (const auto [earlier, is_new] = file_of.emplace(names.back(), file.string()); !is_new) {
        throw InputError(fmt::format("{}: '{}': {} has a workload of the same name; rename one",
                                     file.string(), excerpt(names.back()), earlier->second));
      }
    }
  }
  const UnixTime start = std::ranges::min_element(parts, {}, &Usage::start)->start;
  const auto offset_of = [&](const Usage& part) {
    return std::round((part.start - start) / part.interval_s);
  };
  double samples = 0;
  for (const Usage& part : parts) {
    samples = std::max(samples, offset_of(part) + static_cast<double>(part.samples));
  }
  Usage usage =
      blank_usage(std::move(names), start, parts.front().interval_s, samples, folder.path);
  std::size_t workload = 0;
  for (const Usage& part : parts) {
    usage.unit = usage.unit.empty() ? part.unit : usage.unit;
    for (std::size_t own = 0; own < part.workloads(); ++own) {
      const auto row = usage.of(workload++).subspan(static_cast<std::size_t>(offset_of(part)));
      std::ranges::copy(part.of(own, part.whole()), row.begin());
    }
  }
  return usage;
}

std::string describe_times(const Usage& usage) {
  return fmt::format("{} samples, {} apart, from {}", usage.samples,
                     format_duration(usage.interval_s), format_timestamp(usage.start));
}

UnixTime holdout_start(std::string_view text, const Usage& usage, const std::string& zone) {
  const UnixTime end = usage.time_of(usage.samples);
  const auto by_share = [&](double share) {
    return usage.start +
           usage.interval_s * std::round((1 - share) * static_cast<double>(usage.samples));
  };
  if (text.ends_with('%')) {
    return by_share(parse_share(text));
  }
  if (text.find_first_of("-/:", 1) != std::string_view::npos) {
    return parse_timestamp(text, zone);
  }
  try {
    if (text.find_first_not_of("0123456789.") != std::string_view::npos) {
      return end - parse_duration(text);
    }
    // A number is a fraction, or a time as the file may have it: in seconds or in milliseconds.
    const double number = parse_number(text);
    const double time = number > 1e11 ? number / 1e3 : number;
    return number < 1 ? by_share(number) : time;
  } catch (const ValueError&) {
    throw ValueError(
        "write a share, a duration or a time, such as 30%, 1d, 1302566400 or "
        "2024-03-25T00:00:00Z");
  }
}

}  // namespace

Usage read_usage(const UsageSource& source, std::vector<std::string>& notes) {
  std::error_code unreadable;
  Usage usage = std::filesystem::is_directory(source.path, unreadable)
                    ? read_usage_folder(source, notes)
                    : read_without_total(source, notes);
  if (const auto joined = join_renamed_pods(usage)) {
    notes.push_back(fmt::format("{}: {}", source.path.string(), *joined));
  }
  return usage;
}

void align_usage(Usage& usage, const std::string& name, const Usage& model,
                 const std::string& model_name) {
  if (usage.start != model.start || usage.interval_s != model.interval_s ||
      usage.samples != model.samples) {
    throw InputError(fmt::format(
        "{}: its times differ: it has {}, and {} has {}; export both for the same times", name,
        describe_times(usage), model_name, describe_times(model)));
  }
  if (usage.names == model.names) {
    return;
  }
  const auto lacks = [](const std::string& file, const std::string& workload,
                        const std::string& other) {
    return InputError(
        fmt::format("{}: it lacks the workload '{}', which {} has; give both the same workloads",
                    file, excerpt(workload), other));
  };
  std::unordered_map<std::string, std::size_t> row_of;
  for (const std::string& workload : usage.names) {
    row_of.emplace(workload, row_of.size());
  }
  Usage ordered = model;
  ordered.unit = usage.unit;
  for (std::size_t workload = 0; workload < model.workloads(); ++workload) {
    const auto row = row_of.extract(model.names[workload]);
    if (!row) {
      throw lacks(name, model.names[workload], model_name);
    }
    std::ranges::copy(usage.of(row.mapped()), ordered.of(workload).begin());
  }
  for (const std::string& workload : usage.names) {
    if (row_of.contains(workload)) {
      throw lacks(model_name, workload, name);
    }
  }
  usage = std::move(ordered);
}

void require_values(const Usage& usage, packing::Stretch fitted, const std::string& name) {
  for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
    if (std::ranges::all_of(usage.of(workload, fitted),
                            [](float value) { return std::isnan(value); })) {
      throw InputError(fmt::format(
          "{}: '{}' has no value from {} to {}, which is fitted on, and a gap is not zero; fill it "
          "in, remove the workload, or hold out less",
          name, excerpt(usage.names[workload]), format_timestamp(usage.time_of(fitted.first)),
          format_timestamp(usage.time_of(fitted.end))));
    }
  }
}

std::optional<std::string> describe_gaps(const Usage& usage) {
  const double known = packing::coverage(usage.values);
  if (known == 1) {
    return std::nullopt;
  }
  std::vector<double> coverages(usage.workloads());
  for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
    coverages[workload] = packing::coverage(usage.of(workload, usage.whole()));
  }
  const auto least = std::ranges::min_element(coverages);
  return fmt::format("coverage is {:.6g}%, and only {:.4g}% for '{}'; gaps are not taken as zeros",
                     100 * known, 100 * *least, excerpt(usage.names[least - coverages.begin()]));
}

std::size_t parse_split(std::string_view holdout, const Usage& usage, const std::string& zone) {
  const double split =
      std::ceil((holdout_start(holdout, usage, zone) - usage.start) / usage.interval_s - 1e-6);
  if (split < 1 || split >= static_cast<double>(usage.samples)) {
    throw ValueError(fmt::format("the held-out window must start inside the usage, which has {}",
                                 describe_times(usage)));
  }
  return static_cast<std::size_t>(split);
}

}  // namespace edgewise
