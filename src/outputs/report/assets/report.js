
// Lays the page out, and again whenever its width, its colours or its medium changes.

// A table that is wider than the page is set tighter. Failing that, each row becomes a card.
function fitTables() {
  for (const table of document.querySelectorAll("table")) {
    for (const style of ["", "tight", "cards"]) {
      table.className = style;
      if (table.offsetWidth <= table.parentElement.clientWidth) {
        break;
      }
    }
  }
}

function layOut(isPrinting) {
  document.documentElement.classList.toggle("printing", isPrinting);
  fitTables();
  drawPlots();
}

for (const cell of document.querySelectorAll("td")) {
  cell.dataset.heading = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
}

// Such a link is to a span of time, as #zoom=FROM,TO.
for (const link of document.querySelectorAll('a[href^="#zoom="]')) {
  link.onclick = (event) => {
    event.preventDefault();
    zoomTo(link.hash.split("=")[1].split(",").map(Number));
    document.querySelector(".plot").closest("section").scrollIntoView();
  };
}
for (const button of document.querySelectorAll(".x-label button")) {
  button.onclick = () => zoomTo(null);
}

const onPaper = matchMedia("print");
const isPrinting = () => document.documentElement.classList.contains("printing");
onPaper.onchange = () => layOut(onPaper.matches);
addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(onPaper.matches));
matchMedia("(prefers-color-scheme: dark)").onchange = () => layOut(isPrinting());

// A phone changes the window's height as it scrolls, which needs no new layout.
let laidOutWidth = document.documentElement.clientWidth;
addEventListener("resize", () => {
  if (laidOutWidth !== document.documentElement.clientWidth) {
    laidOutWidth = document.documentElement.clientWidth;
    layOut(isPrinting());
  }
});

layOut(onPaper.matches);
drawMaps();
