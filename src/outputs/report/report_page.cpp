#include "outputs/report/report_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <kainjow/mustache.hpp>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "model/json.h"
#include "model/local_clock.h"

namespace edgewise {
namespace {

namespace mustache = kainjow::mustache;

constexpr const char* page_template =
#include "generated/report.html.inc"
    ;
constexpr const char* page_style =
#include "generated/report.css.inc"
    ;
constexpr const char* page_script =
#include "generated/clock.js.inc"
#include "generated/maps.js.inc"
#include "generated/plots.js.inc"
#include "generated/report.js.inc"
    ;
constexpr const char* code_template =
#include "generated/with_code.html.inc"
    ;
constexpr const char* dygraphs_style =
#include "generated/dygraph.min.css.inc"
    ;
constexpr const char* dygraphs_script =
#include "generated/dygraph.min.js.inc"
    ;

template <typename Item, typename Convert>
mustache::list list_of(const std::vector<Item>& items, Convert convert) {
  mustache::list list;
  std::ranges::transform(items, std::back_inserter(list), convert);
  return list;
}

// For `code_template`.
mustache::data text_with_code(const std::string& whole) {
  std::vector<std::string> texts;
  boost::split(texts, whole, [](char c) { return c == '`'; });
  mustache::list parts;
  for (const std::string& text : texts) {
    parts.emplace_back(mustache::object{{"text", text}, {"is_code", parts.size() % 2 == 1}});
  }
  return mustache::object{{"parts", parts}};
}

// The CSS class of a column. Only prose, and names as long as prose, are wrapped.
std::string kind_of_column(const TextTable& table, std::size_t column) {
  constexpr std::size_t longest_unwrapped = 24;
  if (std::ranges::any_of(
          table.rows, [&](const auto& row) { return row[column].size() > longest_unwrapped; })) {
    return "prose";
  }
  return holds_numbers(table, column) ? "number" : "word";
}

mustache::data table_data(const TextTable& table) {
  std::vector<std::string> kinds(table.headings.size());
  for (std::size_t column = 0; column < kinds.size(); ++column) {
    kinds[column] = kind_of_column(table, column);
  }
  const auto cells_of = [&](const std::vector<std::string>& row, const std::string& link) {
    mustache::list cells;
    for (std::size_t column = 0; column < row.size(); ++column) {
      cells.emplace_back(mustache::object{{"text", row[column]},
                                          {"kind", kinds[column]},
                                          {"has_link", column == 0 && !link.empty()},
                                          {"link", link}});
    }
    return cells;
  };
  mustache::list rows;
  for (const auto& row : table.rows) {
    const std::string link = rows.size() < table.links.size() ? table.links[rows.size()] : "";
    rows.emplace_back(mustache::object{{"cells", cells_of(row, link)}});
  }
  return mustache::object{{"headings", cells_of(table.headings, "")}, {"rows", rows}};
}

mustache::data chart_data(const BarChart& chart) {
  double longest = std::numeric_limits<double>::min();
  for (const Bar& bar : chart.bars) {
    longest = std::max(longest, bar.length);
  }
  const auto bar_data = [&](const Bar& bar) -> mustache::data {
    constexpr std::array tones{"plain", "best", "missed"};
    return mustache::object{
        {"label", bar.label},
        {"percent", fmt::format("{:.1f}", 100 * std::max(0.0, bar.length) / longest)},
        {"text", bar.text},
        {"tone", tones[static_cast<std::size_t>(bar.tone)]}};
  };
  return mustache::object{{"has_title", !chart.title.empty()},
                          {"title", chart.title},
                          {"unit", chart.unit},
                          {"bars", list_of(chart.bars, bar_data)}};
}

BarChart chart_of_one_point(const Plot& plot) {
  BarChart chart{.title = plot.title, .unit = plot.y_label};
  for (const auto& [name, values] : plot.lines) {
    const std::optional<double> value = values.front();
    chart.bars.push_back({name, value.value_or(0), value ? fmt::format("{:.4g}", *value) : "none"});
  }
  return chart;
}

// Five digits are more than a screen shows, and keep the file small.
Json shown_number(std::optional<double> value) {
  return value ? Json(std::strtod(fmt::format("{:.5g}", *value).c_str(), nullptr)) : Json();
}

// With no "<" in it, no name can close the script element that holds the data.
std::string script_json(const Json& data) {
  return boost::replace_all_copy(compact_text(data), "<", "\\u003c");
}

// The zone's offsets from UTC while the plot lasts, so that the page needs no time zone database.
Json clock_json(const std::vector<double>& times, const std::string& zone) {
  LocalClock clock(zone, 0);
  Json offsets = Json::array();
  for (const UnixTime time : times) {
    if (const Seconds offset = clock.offset_at(time);
        offsets.empty() || offsets.back()[1] != offset) {
      offsets.push_back({time, offset});
    }
  }
  return {{"zone", zone}, {"offsets", offsets}};
}

mustache::data plot_data(const Plot& plot, const std::string& zone) {
  Json lines = Json::array();
  for (const PlotLine& line : plot.lines) {
    Json values = Json::array();
    std::ranges::transform(line.values, std::back_inserter(values), shown_number);
    lines.push_back({{"name", line.name}, {"values", std::move(values)}});
  }
  Json bands = Json::array();
  for (const PlotBand& band : plot.bands) {
    Json spans = Json::array();
    for (const auto& [from, to, state] : band.spans) {
      spans.push_back({from, to, state});
    }
    bands.push_back({{"name", band.name}, {"spans", std::move(spans)}});
  }
  const Json data = {
      {"x", plot.x},         {"clock", plot.x_label.empty() ? clock_json(plot.x, zone) : Json()},
      {"steps", plot.steps}, {"lines", lines},
      {"bands", bands},      {"band_states", plot.band_states}};
  return mustache::object{{"title", plot.title},
                          {"y_label", plot.y_label},
                          {"x_label", plot.x_label},
                          {"json", script_json(data)}};
}

mustache::data heat_map_data(const HeatMap& map) {
  Json values = Json::array();
  std::ranges::transform(map.values, std::back_inserter(values), shown_number);
  return mustache::object{{"title", map.title},
                          {"value_label", map.value_label},
                          {"x_label", map.x_label},
                          {"y_label", map.y_label},
                          {"json", script_json({{"x", map.x}, {"y", map.y}, {"values", values}})}};
}

mustache::data section_data(const ReportSection& section, const std::string& zone) {
  std::vector<TextTable> tables = section.tables;
  std::erase_if(tables, [](const TextTable& table) { return table.rows.empty(); });
  mustache::list charts = list_of(section.charts, chart_data);
  mustache::list plots;
  for (const Plot& plot : section.plots) {
    if (plot.x.size() > 1) {
      plots.push_back(plot_data(plot, zone));
    } else if (!plot.x.empty()) {
      charts.push_back(chart_data(chart_of_one_point(plot)));
    }
  }
  return mustache::object{{"heading", section.heading},
                          {"paragraphs", list_of(section.paragraphs, text_with_code)},
                          {"charts", charts},
                          {"tables", list_of(tables, table_data)},
                          {"has_bullets", !section.bullets.empty()},
                          {"bullets", list_of(section.bullets, text_with_code)},
                          {"plots", plots},
                          {"maps", list_of(section.maps, heat_map_data)}};
}

mustache::list answers_data(const Answers& answers) {
  mustache::list list;
  for (const auto& [question, text] : {std::pair{"In detail", answers.result},
                                       {"Is it safe?", answers.safety},
                                       {"What next?", answers.next_step}}) {
    if (!text.empty()) {
      list.push_back(text_with_code(text));
      list.back().set("question", question);
    }
  }
  return list;
}

mustache::data tile_data(const Tile& tile) {
  return mustache::object{{"label", tile.label}, {"value", tile.value}, {"note", tile.note}};
}

}  // namespace

std::string zoom_link(UnixTime from, UnixTime to) {
  return fmt::format("#zoom={:.0f},{:.0f}", from, to);
}

std::string to_html(const ReportPage& page) {
  const auto section_in_zone = [&](const ReportSection& section) {
    return section_data(section, page.time_zone);
  };
  return mustache::mustache(page_template)
      .render(mustache::object{
          {"title", page.title},
          {"verdict", page.verdict},
          {"good", page.verdict_is_good},
          {"answers", answers_data(page.answers)},
          {"with_code", mustache::partial([] { return std::string(code_template); })},
          {"tiles", list_of(page.tiles, tile_data)},
          {"sections", list_of(page.sections, section_in_zone)},
          {"style", std::string(dygraphs_style) + page_style},
          {"dygraphs", dygraphs_script},
          {"script", page_script}});
}

}  // namespace edgewise
