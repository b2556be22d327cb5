"use strict";

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const timePlots = [];
let zooming = false;

function zoomTogether(source, isFirstDraw) {
  if (isFirstDraw || zooming) {
    return;
  }
  zooming = true;
  const dateWindow = source.isZoomed("x") ? source.xAxisRange() : null;
  timePlots.filter((plot) => plot !== source).forEach((plot) => plot.updateOptions({dateWindow}));
  zooming = false;
}

// dygraphs would write names as markup, so it gets only numbers and the legend is built here.
function legendOf(lines, shown) {
  const legend = document.createDocumentFragment();
  lines.forEach((line, index) => {
    const series = shown.series[index];
    const entry = legend.appendChild(document.createElement("span"));
    entry.appendChild(document.createElement("i")).style.color = series.color;
    entry.append(line.name + (Number.isFinite(series.y) ? ": " + series.y : ""));
  });
  if (shown.x !== undefined) {
    legend.appendChild(document.createElement("span")).append("at " + shown.xHTML);
  }
  return legend;
}

function draw(figure) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const overTime = data.x_label === "";
  const rows = data.x.map((x, row) => [
    overTime ? new Date(x * 1000) : x,
    ...data.lines.map((line) => line.values[row]),
  ]);
  const plot = new Dygraph(figure.querySelector(".plot"), rows, {
    labels: ["x", ...data.lines.map((_, index) => "line " + index)],
    labelsDiv: figure.querySelector(".legend"),
    legend: "always",
    legendFormatter: (shown) => legendOf(data.lines, shown),
    labelsUTC: true,
    colors: colours,
    stepPlot: data.steps,
    strokeWidth: overTime ? 1.2 : 2,
    drawPoints: !overTime,
    pointSize: 3,
    includeZero: true,
    xRangePad: overTime ? 0 : 10,
    gridLineColor: "#d9dee5",
    drawCallback: overTime ? zoomTogether : null,
  });
  if (overTime) {
    timePlots.push(plot);
  }
}

document.querySelectorAll("figure").forEach(draw);
