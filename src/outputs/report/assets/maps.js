
// Heat maps, with one pixel for each value.

// From pale yellow to dark blue, so that the order also shows in grey.
function shade(share) {
  return `hsl(${55 + 180 * share} 65% ${88 - 60 * share}%)`;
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

// A colour means the same on every map.
function drawMaps() {
  const maps = [...document.querySelectorAll("figure.map")];
  const highest = maps.flatMap((map) => dataOf(map).values).reduce((a, b) => Math.max(a, b), 1);
  maps.forEach((map) => drawMap(map, Math.ceil(highest)));
}
