#include "outputs/report/report_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <kainjow/mustache.hpp>
#include <nlohmann/json.hpp>

#include "model/json.h"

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
#include "generated/report.js.inc"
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

mustache::data bullet_data(const std::string& bullet) {
  std::vector<std::string> texts;
  boost::split(texts, bullet, [](char c) { return c == '`'; });
  mustache::list parts;
  for (const std::string& text : texts) {
    parts.emplace_back(mustache::object{{"text", text}, {"is_code", parts.size() % 2 == 1}});
  }
  return mustache::object{{"parts", parts}};
}

mustache::data table_data(const TextTable& table) {
  const auto cells_of = [&](const std::vector<std::string>& row, const std::string& link) {
    mustache::list cells;
    for (std::size_t column = 0; column < row.size(); ++column) {
      cells.emplace_back(mustache::object{{"text", row[column]},
                                          {"numeric", holds_numbers(table, column)},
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

mustache::list bars_data(const std::vector<Bar>& bars) {
  mustache::list data;
  for (const auto& [label, length, text] : bars) {
    const double longest = std::max(1e-9, std::ranges::max(bars, {}, &Bar::length).length);
    data.emplace_back(mustache::object{{"label", label},
                                       {"percent", fmt::format("{:.1f}", 100 * length / longest)},
                                       {"text", text}});
  }
  return data;
}

// Five digits are more than a screen shows, and keep the file small.
Json shown_number(std::optional<double> value) {
  return value ? Json(std::strtod(fmt::format("{:.5g}", *value).c_str(), nullptr)) : Json();
}

// With no "<" in it, no name can close the script element that holds the data.
std::string script_json(const Json& data) {
  return boost::replace_all_copy(data.dump(-1, ' ', false, Json::error_handler_t::replace), "<",
                                 "\\u003c");
}

mustache::data plot_data(const Plot& plot) {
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
  const Json data = {{"x", plot.x},         {"x_label", plot.x_label},
                     {"steps", plot.steps}, {"lines", lines},
                     {"bands", bands},      {"band_states", plot.band_states}};
  return mustache::object{{"title", plot.title},
                          {"y_label", plot.y_label},
                          {"x_label", plot.x_label.empty() ? "UTC" : plot.x_label},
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

mustache::data section_data(const ReportSection& section) {
  return mustache::object{
      {"heading", section.heading},
      {"paragraphs", mustache::list(section.paragraphs.begin(), section.paragraphs.end())},
      {"has_bullets", !section.bullets.empty()},
      {"bullets", list_of(section.bullets, bullet_data)},
      {"has_bars", !section.bars.empty()},
      {"bars", bars_data(section.bars)},
      {"tables", list_of(section.tables, table_data)},
      {"plots", list_of(section.plots, plot_data)},
      {"maps", list_of(section.maps, heat_map_data)}};
}

mustache::data tile_data(const Tile& tile) {
  return mustache::object{{"label", tile.label}, {"value", tile.value}, {"note", tile.note}};
}

}  // namespace

std::string to_html(const ReportPage& page) {
  return mustache::mustache(page_template)
      .render(mustache::object{{"title", page.title},
                               {"verdict", page.verdict},
                               {"good", page.verdict_is_good},
                               {"tiles", list_of(page.tiles, tile_data)},
                               {"sections", list_of(page.sections, section_data)},
                               {"style", std::string(dygraphs_style) + page_style},
                               {"dygraphs", dygraphs_script},
                               {"script", page_script}});
}

}  // namespace edgewise
