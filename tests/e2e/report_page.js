// Measures a report as its reader sees it. The tests load this into each page that they open.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const figureNamed = (title) => all("figure").find(
    (figure) => figure.querySelector("figcaption b").textContent === title);
const sectionNamed = (heading) => all("section").find(
    (section) => section.querySelector("h2").textContent.includes(heading));
const cellsOf = (table) => [...table.rows].map(
    (row) => [...row.cells].map((cell) => cell.textContent));
const tablesIn = (heading) => all("table", sectionNamed(heading)).map(cellsOf);

// The text that is in the window before any scrolling.
function firstScreen() {
  return all("h1, h2, p, dt, dd, li, .tiles div")
      .filter((element) => element.getBoundingClientRect().bottom <= innerHeight)
      .map((element) => element.innerText).join("\n");
}

function textBox(element) {
  const range = document.createRange();
  range.selectNodeContents(element);
  return range.getBoundingClientRect();
}

// The canvas that dygraphs draws the data on, and where its pixels are in the window.
function surfaceOf(figure) {
  const canvas = figure.querySelector("canvas");
  const box = canvas.getBoundingClientRect();
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixel = (x, y) => {
    const column = Math.floor((x - box.left) / box.width * canvas.width);
    const row = Math.floor((y - box.top) / box.height * canvas.height);
    return [...data.subarray(4 * (row * canvas.width + column)).subarray(0, 4)];
  };
  return {box, data, pixel};
}

// For each plot and map: how many of its pixels are coloured, and so neither grid nor text.
function colouredPixels() {
  return all("figure").map((figure) => {
    const {data} = surfaceOf(figure);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
      count += Math.abs(data[at] - data[at + 2]) > 40 && data[at + 3] > 100 ? 1 : 0;
    }
    return count;
  });
}

// Each label of the x axis: its text, and the x that the canvas draws under its middle.
function xLabels(index) {
  const plot = timePlots[index];
  const box = plot.graphDiv.querySelector("canvas").getBoundingClientRect();
  return all(".dygraph-axis-label-x", plot.graphDiv).map((label) => {
    const {left, width} = textBox(label);
    const middle = (left + width / 2 - box.left) * plot.width_ / box.width;
    return [label.innerText, plot.toDataXCoord(middle)];
  });
}

// The bands of "Each server" as they are drawn, and the names beside them.
function serverRows() {
  const figure = figureNamed("Each server");
  const {box, pixel} = surfaceOf(figure);
  const isFilled = (x, y) => [-2, 0, 2].every((shift) => pixel(x + shift, y)[3] > 250);
  const bands = [];
  for (let y = box.top + 0.5; y < box.bottom; ++y) {
    // A band has a seam where its server changes state, so more than one place is looked at.
    if (![0.6, 0.7, 0.8].some((across) => isFilled(box.left + across * box.width, y))) {
      continue;
    }
    if (bands.at(-1)?.bottom > y - 1.5) {
      bands.at(-1).bottom = y;
    } else {
      bands.push({top: y, bottom: y});
    }
  }
  const rows = bands.filter(({top, bottom}) => bottom - top > 4);
  return all(".dygraph-axis-label-y", figure).map((label) => {
    const {top, height, left, right} = textBox(label);
    const middle = top + height / 2;
    return {name: label.textContent,
            row: rows.findIndex((band) => Math.abs((band.top + band.bottom) / 2 - middle) < 3),
            isClear: left >= box.left - 1 && pixel(right - 1, middle)[3] === 0};
  });
}

// The point of the window at these shares of a plot's width and height, once it is scrolled to.
function pointIn(title, across, down) {
  const plot = figureNamed(title).querySelector(".plot");
  plot.scrollIntoView({block: "center"});
  const {left, top, width, height} = plot.getBoundingClientRect();
  return [left + across * width, top + down * height];
}

// The cells whose text is not wholly inside the window, or has no heading to be seen.
function unreadableCells() {
  return all("td:not(:empty)").filter((cell) => {
    const heading = cell.closest("table").rows[0].cells[cell.cellIndex];
    const hasHeading = heading.checkVisibility() ||
        getComputedStyle(cell, "::before").content.includes(heading.textContent);
    const {left, right} = textBox(cell);
    return !hasHeading || left < 0 || right > document.documentElement.clientWidth;
  }).map((cell) => cell.textContent);
}

// WCAG's relative luminance, and its ratio of contrast.
function luminance(colour) {
  const [red, green, blue] = colour.slice(0, 3).map((byte) => byte / 255).map(
      (share) => share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(a, b) {
  const [dark, light] = [luminance(a), luminance(b)].sort((x, y) => x - y);
  return (light + 0.05) / (dark + 0.05);
}

const channels = (colour) => colour.match(/[\d.]+/g).map(Number);

function backgroundOf(element) {
  const colour = channels(getComputedStyle(element).backgroundColor);
  return colour.length === 3 ? colour : backgroundOf(element.parentElement);
}

function leastTextContrast() {
  return Math.min(...all("h1, p, dd, td, a, .tiles span, .legend span, .dygraph-axis-label").map(
      (element) => contrast(channels(getComputedStyle(element).color), backgroundOf(element))));
}

// Between the page and the colour that covers most of a plot's lines.
function lineContrast(title) {
  const {data} = surfaceOf(figureNamed(title));
  const counts = new Map();
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] === 255 && Math.abs(data[at] - data[at + 2]) > 40) {
      const colour = data.subarray(at, at + 3).join();
      counts.set(colour, (counts.get(colour) ?? 0) + 1);
    }
  }
  const [commonest] = [...counts].sort((a, b) => b[1] - a[1])[0];
  return contrast(channels(commonest), backgroundOf(document.body));
}

// Each bar of a section: its label, its length on screen and its colour.
function barsIn(heading) {
  return all(".bars i", sectionNamed(heading)).map((bar) => ({
    label: bar.parentElement.previousElementSibling.textContent,
    length: bar.getBoundingClientRect().width,
    colour: getComputedStyle(bar).backgroundColor,
  }));
}
