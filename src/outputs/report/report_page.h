#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/text_table.h"

namespace edgewise {

struct PlotLine {
  std::string name;
  std::vector<std::optional<double>> values;  // one for each x; a missing one breaks the line
};

// A row of a timeline: the spans of x in each of the plot's `band_states`.
struct PlotBand {
  struct Span {
    double from;
    double to;
    std::size_t state;
  };

  std::string name;
  std::vector<Span> spans;
};

struct Plot {
  std::string title;
  std::string y_label;
  std::string x_label;  // empty if x is Unix time; such plots zoom together
  std::vector<double> x;
  std::vector<PlotLine> lines;
  bool steps = false;
  std::vector<PlotBand> bands;  // instead of lines
  std::vector<std::string> band_states;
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

struct Bar {
  std::string label;
  double length = 0;
  std::string text;
};

// Shown in the order of its members.
struct ReportSection {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<std::string> bullets;  // what stands between backticks is shown as code
  std::vector<Bar> bars;
  std::vector<TextTable> tables;
  std::vector<Plot> plots;
  std::vector<HeatMap> maps;
};

// One of the few figures under the verdict.
struct Tile {
  std::string label;
  std::string value;
  std::string note;
};

// What every command's report is made of. All of it is plain text, never markup.
struct ReportPage {
  std::string title;
  std::string verdict;
  bool verdict_is_good = true;
  std::vector<Tile> tiles;
  std::vector<ReportSection> sections;
};

// One HTML file that works offline.
std::string to_html(const ReportPage& page);

}  // namespace edgewise
