"use strict";
const { figure, details } = JSON.parse(document.getElementById("data").textContent);

// Strings go in through append(), which never reads them as markup.
function fill(id, rows) {
  const table = document.getElementById(id);
  table.replaceChildren();
  for (const cells of rows) {
    const row = table.insertRow();
    cells.forEach((cell) => row.insertCell().append(cell));
    row.cells[1].className = "count";
  }
}

function show({ command, facts, profile }) {
  const total = profile.reduce((sum, [, cycles]) => sum + cycles, 0);
  const share = (cycles) => Object.assign(document.createElement("meter"), { max: total, value: cycles });
  const chosen = document.getElementById("chosen");
  chosen.querySelector(".command").textContent = command;
  fill("facts", facts);
  fill("profile", profile.map(([phase, cycles]) => [phase, cycles.toLocaleString("en"), share(cycles)]));
  chosen.hidden = false;
  chosen.scrollIntoView({ block: "nearest" });
}

const options = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]] };
Plotly.newPlot("plot", figure.data, figure.layout, options).then((plot) =>
  plot.on("plotly_click", (event) => show(details[event.points[0].customdata])),
);
