
// Line plots and timelines, drawn by dygraphs. Those over time zoom together.

const labelFont = 12;
const tickWidth = 76;
const timeAxisHeight = 40;  // a time above its date
// Past the last colour, the stroke tells lines apart.
const strokes = [{css: "solid"}, {css: "dashed", pattern: [7, 3]}, {css: "dotted", pattern: [2, 2]}];

let plots = [];
let timePlots = [];
let timeWindow = null;  // of the plots over time; null shows all

function dataOf(figure) {
  return JSON.parse(figure.querySelector("script").textContent);
}

function colours(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim().split(/\s+/);
}

function lineStyle(index) {
  const all = colours("--lines");
  return {colour: all[index % all.length],
          ...strokes[Math.floor(index / all.length) % strokes.length]};
}

function numberText(value) {
  const short = Number(value.toPrecision(5));
  const size = Math.abs(short);
  return size > 0 && (size < 1e-3 || size >= 1e7) ? short.toExponential() : String(short);
}

function zoomTo(range) {
  timeWindow = range;
  timePlots.forEach((plot) => plot.updateOptions({dateWindow: range}));
}

// dygraphs would write names as markup, so it gets only numbers and the legend is built here.
// `values` are those of the lines under the pointer.
function showLegend(figure, data, values = [], note = "") {
  const entry = (text, border) => {
    const span = document.createElement("span");
    span.appendChild(document.createElement("i")).style.borderTop = border;
    span.append(text);
    return span;
  };
  const lines = data.lines.map(({name}, index) => {
    const {css, colour} = lineStyle(index);
    const value = Number.isFinite(values[index]) ? ": " + numberText(values[index]) : "";
    return entry(name + value, `3px ${css} ${colour}`);
  });
  const states = data.band_states.map(
      (state, index) => entry(state, `10px solid ${colours("--bands")[index]}`));
  const last = Object.assign(document.createElement("span"), {textContent: note});
  figure.querySelector(".legend").replaceChildren(...lines, ...states, last);
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${labelFont}px ${getComputedStyle(document.body).fontFamily}`;

// A name that is too wide keeps its end, which tells servers apart. The result is markup.
function axisName(name, width) {
  let shown = name;
  for (let cut = 1; cut < name.length && ruler.measureText(shown).width > width; ++cut) {
    shown = "\u2026" + name.slice(cut);
  }
  return Object.assign(document.createElement("span"), {textContent: shown, title: name}).outerHTML;
}

function drawBands(bands, context, area, plot) {
  const fills = colours("--bands");
  const height = area.h / bands.length;
  const xOf = (time) => Math.min(Math.max(area.x, plot.toDomXCoord(time)), area.x + area.w);
  bands.forEach(({spans}, row) => {
    // The first state is drawn last, so that a server shows even if it was on for under a pixel.
    const shown = spans.filter(([from, to]) => xOf(from) < xOf(to)).sort((a, b) => b[2] - a[2]);
    for (const [from, to, state] of shown) {
      context.fillStyle = fills[state];
      context.fillRect(xOf(from), area.y + (row + 0.08) * height,
                       Math.max(1, xOf(to) - xOf(from)), 0.84 * height);
    }
  });
}

// The bands fill the plot whatever its range of y is, so their names are placed within that range.
function bandAxis(bands, width) {
  const every = Math.ceil(bands.length / 40);
  const ticker = (low, high) => bands
      .map(({name}, row) => ({v: high - (high - low) * (row + 0.5) / bands.length, name}))
      .filter((_, row) => row % every === 0)
      .map(({v, name}) => ({v, label: axisName(name, width)}));
  return {ticker, drawGrid: false};
}

// Tells how many bands are in each state under the pointer, and whose row it is in.
function describeBandsOnHover(figure, data, plot) {
  const box = figure.querySelector(".plot");
  box.onmouseleave = () => showLegend(figure, data);
  box.onmousemove = (event) => {
    const {left, top} = box.getBoundingClientRect();
    const area = plot.getArea();
    const time = plot.toDataXCoord(event.clientX - left);
    const row = Math.floor((event.clientY - top - area.y) / area.h * data.bands.length);
    const states = data.bands.map(
        ({spans}) => spans.find(([from, to]) => from <= time && time < to)?.[2]);
    if (states[row] === undefined || event.clientX - left < area.x) {
      showLegend(figure, data);
      return;
    }
    const counted = data.band_states.map(
        (state, index) => `${state}: ${states.filter((own) => own === index).length}`);
    showLegend(figure, {...data, band_states: counted}, [],
               `at ${timeText(data.clock, time)}, ${data.bands[row].name} is ` +
                   data.band_states[states[row]]);
  };
}

function interactions() {
  const own = Dygraph.defaultInteractionModel;
  // dygraphs would also take one finger's drag, and a phone could not scroll past the plot.
  const touches = ["touchstart", "touchmove", "touchend"].map((name) => [name, (event, ...rest) => {
    if (event.touches.length > 1) {
      own[name](event, ...rest);
    }
  }]);
  // dygraphs ignores the first double click after a drag.
  return {...own, ...Object.fromEntries(touches), dblclick: (_, plot) => plot.resetZoom()};
}

function timeOptions(figure, {clock}) {
  return {
    dateWindow: timeWindow,
    strokeWidth: 1.2,
    xAxisHeight: timeAxisHeight,
    drawCallback(plot, isFirstDraw) {
      const [from, to] = plot.xAxisRange();
      figure.querySelector(".x-label span").textContent =
          `${timeText(clock, from)} to ${timeText(clock, to)}, ${clock.zone}`;
      const range = plot.isZoomed("x") ? [from, to] : null;
      figure.querySelector("button").hidden = range === null;
      if (!isFirstDraw && String(range) !== String(timeWindow)) {
        zoomTo(range);
      }
    },
  };
}

function xTicker({clock, x}) {
  if (clock) {
    return (from, to, pixels) => timeTicks(clock, from, to, Math.max(2, pixels / tickWidth - 2));
  }
  // No tick stands between two counts, such as at 10.5 servers.
  const isCount = x.every(Number.isInteger);
  return (...axis) =>
      Dygraph.numericTicks(...axis).filter(({v}) => !isCount || Number.isInteger(v));
}

function drawPlot(figure, data, axisWidth) {
  const box = figure.querySelector(".plot");
  const hasBands = data.bands.length > 0;
  if (hasBands) {
    box.style.height = timeAxisHeight + 19 * Math.min(40, Math.max(2, data.bands.length)) + "px";
  }
  const columns = hasBands ? [{values: data.x.map(() => null)}] : data.lines;
  const labels = columns.map((_, index) => "line " + index);
  const rows = data.x.map((x, row) => [x, ...columns.map((line) => line.values[row])]);
  const plot = new Dygraph(box, rows, {
    labels: ["x", ...labels],
    series: Object.fromEntries(labels.map((label, index) => [label, {
      color: lineStyle(index).colour, strokePattern: lineStyle(index).pattern}])),
    axes: {
      x: {ticker: xTicker(data), axisLabelWidth: tickWidth - 6, drawGrid: !hasBands,
          axisTickSize: 7,
          axisLabelFormatter: numberText},
      y: {axisLabelWidth: axisWidth, axisLabelFormatter: numberText,
          ...(hasBands ? bandAxis(data.bands, axisWidth) : {})},
    },
    axisLabelFontSize: labelFont,
    axisLineColor: colours("--quiet")[0],
    gridLineColor: colours("--rule")[0],
    gridLineWidth: 0.6,
    rightGap: tickWidth / 2 - 3,  // so that the last label stands under its tick
    pixelRatio: Math.max(2, devicePixelRatio),  // sharp on paper too
    stepPlot: data.steps,
    includeZero: true,
    legend: "never",
    highlightCallback(_event, x, _points, row) {
      const place = data.clock ? timeText(data.clock, x) : numberText(x);
      showLegend(figure, data, rows[row].slice(1), "at " + place);
    },
    unhighlightCallback: () => showLegend(figure, data),
    underlayCallback: (...canvas) => drawBands(data.bands, ...canvas),
    interactionModel: interactions(),
    ...(data.clock ? timeOptions(figure, data)
                   : {strokeWidth: 2, drawPoints: data.x.length <= 50, pointSize: 3, xRangePad: 10}),
  });
  showLegend(figure, data);
  if (hasBands) {
    describeBandsOnHover(figure, data, plot);
  }
  plots.push(plot);
  if (data.clock) {
    timePlots.push(plot);
  }
}

const plotFigures = [...document.querySelectorAll("figure:not(.map)")].map(
    (figure) => [figure, dataOf(figure)]);

// Draws every plot anew, in the page's present width and colours.
function drawPlots() {
  plots.forEach((plot) => plot.destroy());
  plots = [];
  timePlots = [];
  // All have the same width of y axis, so that their times line up.
  const names = plotFigures.flatMap(([, data]) => data.bands.map(({name}) => name));
  const widest = names.reduce((most, name) => Math.max(most, ruler.measureText(name).width), 48);
  const axisWidth = Math.ceil(Math.min(widest, document.querySelector("main").clientWidth / 5));
  plotFigures.forEach(([figure, data]) => drawPlot(figure, data, axisWidth));
}
