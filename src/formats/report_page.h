#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text_table.h"

namespace edgewise {

struct PlotLine {
  std::string name;
  std::vector<std::optional<double>> values;  // one for each x; a missing one breaks the line
};

struct Plot {
  std::string title;
  std::string y_label;
  std::string x_label;  // empty if x is Unix time; such plots zoom together
  std::vector<double> x;
  std::vector<PlotLine> lines;
  bool steps = false;
};

// Shown in the order of its members.
struct ReportSection {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<std::string> bullets;
  std::vector<TextTable> tables;
  std::vector<Plot> plots;
};

// What every command's report is made of. All of it is plain text, never markup.
struct ReportPage {
  std::string title;
  std::string verdict;
  bool verdict_is_good = true;
  std::vector<ReportSection> sections;
};

// One HTML file that works offline.
std::string to_html(const ReportPage& page);

}  // namespace edgewise
