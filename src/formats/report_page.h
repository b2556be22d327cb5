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

// A value, shown as a colour, for each pair of an x and a y.
struct HeatMap {
  std::string title;
  std::string value_label;
  std::string x_label;
  std::string y_label;
  std::vector<int> x;
  std::vector<int> y;
  std::vector<double> values;  // a row for each y; none is negative
};

// Shown in the order of its members.
struct ReportSection {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<std::string> bullets;
  std::vector<TextTable> tables;
  std::vector<Plot> plots;
  std::vector<HeatMap> maps;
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
