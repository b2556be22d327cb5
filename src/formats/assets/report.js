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

function dataOf(figure) {
  return JSON.parse(figure.querySelector("script").textContent);
}

function draw(figure) {
  const data = dataOf(figure);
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

// From pale yellow to dark blue, so that the order also shows in grey.
function shade(share) {
  return `hsl(${55 + 180 * share} 65% ${88 - 66 * share}%)`;
}

function drawMap(figure, most) {
  const {x, y, values} = dataOf(figure);
  const canvas = figure.querySelector("canvas");
  canvas.width = x.length;
  canvas.height = y.length;
  const context = canvas.getContext("2d");
  values.forEach((value, index) => {
    context.fillStyle = shade(value / most);
    context.fillRect(index % x.length, y.length - 1 - Math.floor(index / x.length), 1, 1);
  });
  for (const [axis, ticks] of [[".x-axis", x], [".y-axis", y]]) {
    figure.querySelector(axis).firstChild.append(ticks[0]);
    figure.querySelector(axis).lastChild.append(ticks.at(-1));
  }
  const steps = Math.min(most, 16);
  for (let step = 0; step <= steps; ++step) {
    const value = Math.round(step * most / steps);
    const swatch = figure.querySelector(".legend").appendChild(document.createElement("b"));
    swatch.style.borderColor = shade(value / most);
    swatch.append(value);
  }
  canvas.onmousemove = (event) => {
    const column = Math.floor(event.offsetX / canvas.clientWidth * x.length);
    const row = y.length - 1 - Math.floor(event.offsetY / canvas.clientHeight * y.length);
    canvas.title = `${values[row * x.length + column]} at (${x[column]}, ${y[row]})`;
  };
}

document.querySelectorAll("figure:not(.map)").forEach(draw);

// A colour means the same on every map.
const maps = [...document.querySelectorAll("figure.map")];
const highest = maps.flatMap((map) => dataOf(map).values).reduce((a, b) => Math.max(a, b), 1);
maps.forEach((map) => drawMap(map, Math.ceil(highest)));
