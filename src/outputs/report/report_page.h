#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/text_table.h"
#include "model/series.h"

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

// With a single x there is no line to draw, so its values are shown as bars.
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
  enum class Tone : std::uint8_t { plain, best, missed };

  std::string label;
  double length = 0;
  std::string text;
  Tone tone = Tone::plain;
};

struct BarChart {
  std::string title;  // may be empty
  std::string unit;
  std::vector<Bar> bars;
};

// Shown in the order of its members. In paragraphs and bullets, text between backticks is code.
struct ReportSection {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<BarChart> charts;
  std::vector<TextTable> tables;
  std::vector<std::string> bullets;
  std::vector<Plot> plots;
  std::vector<HeatMap> maps;
};

// What a reader asks first. The answers stand under the verdict, and may have code in backticks.
struct Answers {
  std::string result;  // what the verdict leaves out of what won and by how much; may be empty
  std::string safety;
  std::string next_step;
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
  Answers answers;
  std::vector<Tile> tiles;
  std::vector<ReportSection> sections;
  std::string time_zone = "UTC";  // of the plots over time
};

// For `TextTable::links`: it zooms the plots over time to this span.
std::string zoom_link(UnixTime from, UnixTime to);

// One HTML file that works offline.
std::string to_html(const ReportPage& page);

}  // namespace edgewise
