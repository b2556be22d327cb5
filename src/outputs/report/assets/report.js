"use strict";

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
// Past the palette, the stroke tells lines apart.
const strokes = [{css: "solid"}, {css: "dashed", pattern: [7, 3]}, {css: "dotted", pattern: [2, 2]}];
const strokeOf = (index) => strokes[Math.floor(index / colours.length) % strokes.length];
// They differ in lightness too, for print.
const bandColours = ["#0072b2", "#e69f00", "#edf0f4"];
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
function legendOf(data, shown) {
  const legend = document.createDocumentFragment();
  const add = (text, border) => {
    const entry = legend.appendChild(document.createElement("span"));
    entry.appendChild(document.createElement("i")).style.borderTop = border;
    entry.append(text);
  };
  data.lines.forEach((line, index) => {
    const {y, color} = shown.series[index];
    add(line.name + (Number.isFinite(y) ? ": " + y : ""), `3px ${strokeOf(index).css} ${color}`);
  });
  data.band_states.forEach((state, index) => add(state, `10px solid ${bandColours[index]}`));
  if (shown.x !== undefined) {
    legend.appendChild(document.createElement("span")).append("at " + shown.xHTML);
  }
  return legend;
}

function dataOf(figure) {
  return JSON.parse(figure.querySelector("script").textContent);
}

function drawBands(bands, context, area, plot) {
  const height = area.h / bands.length;
  const xOf = (time) => Math.max(area.x, plot.toDomXCoord(time * 1000));
  bands.forEach(({spans}, row) => {
    const top = area.y + row * height;
    for (const [from, to, state] of spans.filter((span) => xOf(span[1]) > area.x)) {
      context.fillStyle = bandColours[state];
      context.fillRect(xOf(from), top, Math.max(1, xOf(to) - xOf(from)), height * 0.85);
    }
  });
}

function bandOptions(figure, bands) {
  figure.querySelector(".plot").style.height = Math.min(40, 2 + 1.2 * bands.length) + "rem";
  const ticks = bands.map(({name}, row) => ({
    v: 1 - (row + 0.45) / bands.length,
    label: Object.assign(document.createElement("b"), {textContent: name}).innerHTML,  // escaped
  }));
  const every = Math.ceil(bands.length / 40);
  return {
    axes: {y: {ticker: () => ticks.filter((_, row) => row % every === 0), drawGrid: false}},
    valueRange: [0, 1],
    underlayCallback: (...canvas) => drawBands(bands, ...canvas),
  };
}

function twoFingersOnly() {
  const handlers = ["touchstart", "touchmove", "touchend"].map((name) => [name, (event, ...rest) => {
    if (event.touches.length > 1) {
      Dygraph.defaultInteractionModel[name](event, ...rest);
    }
  }]);
  return Object.fromEntries(handlers);
}

function draw(figure) {
  const data = dataOf(figure);
  const overTime = data.x_label === "";
  const columns = data.lines.length > 0 ? data.lines : [{values: data.x.map(() => null)}];
  const rows = data.x.map((x, row) => [
    overTime ? new Date(x * 1000) : x,
    ...columns.map((line) => line.values[row]),
  ]);
  const labels = columns.map((_, index) => "line " + index);
  const plot = new Dygraph(figure.querySelector(".plot"), rows, {
    ...(data.bands.length > 0 ? bandOptions(figure, data.bands) : {}),
    labels: ["x", ...labels],
    series: Object.fromEntries(
        labels.map((label, index) => [label, {strokePattern: strokeOf(index).pattern}])),
    labelsDiv: figure.querySelector(".legend"),
    legend: "always",
    legendFormatter: (shown) => legendOf(data, shown),
    labelsUTC: true,
    axisLabelWidth: 60,
    colors: colours,
    stepPlot: data.steps,
    strokeWidth: overTime ? 1.2 : 2,
    drawPoints: !overTime,
    pointSize: 3,
    includeZero: true,
    xRangePad: overTime ? 0 : 10,
    gridLineColor: "#d9dee5",
    drawCallback: overTime ? zoomTogether : null,
    // dygraphs' own would also take a finger's drag, and a phone could not scroll past the plot.
    interactionModel: {...Dygraph.defaultInteractionModel, ...twoFingersOnly()},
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
