// Plotly, started on first use, with the report's look.

import { unzipped } from "./data.js";
import { element } from "./dom.js";
import { fitted } from "./plot_labels.js";
import { followView } from "./plot_views.js";

export const ROLE_COLOURS = {
  sample: "#7d8f99",
  other: "#8a63b8",
  blank: "#d99a1c",
  negative: "#1f6fb5",
  positive: "#c8372d",
};
export const VERDICT_COLOURS = { pass: "#1d8a5b", warn: "#d99a1c", fail: "#c8372d" };
export const PALETTE = [
  "#1f6fb5",
  "#d9730d",
  "#1d8a5b",
  "#c8372d",
  "#8a63b8",
  "#8c5a3c",
  "#d16ba5",
  "#5b6d76",
  "#a8a418",
  "#17a2b8",
];
/** @type {[number, string][]} */
export const BLUE_WHITE_RED = [
  [0, "#2166ac"],
  [0.5, "#ffffff"],
  [1, "#b2182b"],
];
export const AXIS = {
  gridcolor: "#e9edef",
  linecolor: "#b9c3c8",
  zeroline: false,
  automargin: true,
  exponentformat: "none",
};
const GUIDE = { color: "#17313b", width: 1, dash: "dot" };

export const shortLabel = (text, most = 28) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Plotly reads tags and entities in any text. Every label from a user goes through this. */
export function plotText(...lines) {
  const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return lines
    .filter((line) => line != null)
    .map((line) => asText(`${line}`))
    .join("<br>");
}

export function axis(title, more = {}) {
  return { ...AXIS, showline: true, title: { text: plotText(title), standoff: 10 }, ...more };
}

let starting;

function startPlotly() {
  starting ??= unzipped(document.getElementById("plotly").textContent)
    .text()
    .then((script) => document.head.append(element("script", {}, script)));
  return starting;
}

/**
 * Draws into the section's `data-plot` element of that name, or into the element given, and gives that element.
 * @param {HTMLElement} node
 * @param {string | Element} name
 * @param {object[]} traces
 * @param {object} layout
 */
export async function plot(node, name, traces, layout) {
  if (!window.Plotly) await startPlotly();
  const look = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#17313b" },
    margin: { l: 60, r: 16, t: 36, b: 48 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemsizing: "constant" },
    colorway: PALETTE,
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#b9c3c8", font: { color: "#17313b" } },
  };
  const options = { responsive: true, displaylogo: false, modeBarButtons: [["toImage"]] };
  const holder = name instanceof Element ? name : node.querySelector(`[data-plot="${name}"]`);
  // Plotly writes the reader's zoom into the layout that it is given.
  const draw = () =>
    window.Plotly.react(holder, traces, fitted(structuredClone({ ...look, ...layout }), holder), options);
  const drawn = await draw();
  scaleOnPaper(drawn);
  followView(drawn, draw);
  drawn.removeListener("plotly_click", announceDot);
  drawn.on("plotly_click", announceDot);
  return drawn;
}

/** Tells the page the label of a dot or bar that was clicked, as it was before `plotText`. */
function announceDot({ points }) {
  const { hovertext, customdata, data } = points[0];
  // With customdata, the plot has its own use for a click. On a surface, a press starts to turn it.
  if (typeof hovertext !== "string" || customdata != null || ["heatmap", "surface"].includes(data.type)) return;
  const asWritten = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  dispatchEvent(new CustomEvent("dotclick", { detail: hovertext.split("<br>").map(asWritten) }));
}

/**
 * Printing gives no time to redraw, so the drawing shrinks to the page as a picture would.
 * @param {PlotElement} holder
 */
function scaleOnPaper(holder) {
  const fit = () => {
    for (const layer of holder.querySelectorAll(".main-svg")) {
      layer.setAttribute("viewBox", `0 0 ${layer.getAttribute("width")} ${layer.getAttribute("height")}`);
    }
  };
  holder.removeAllListeners("plotly_afterplot");
  holder.on("plotly_afterplot", fit);
  fit();
}

/** @param {Iterable<number | null>} values */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value != null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

const FEW_DOTS = 3000;

/**
 * A scatter trace of the points whose indices are in `among`. Of many points, only the first in
 * each cell of a grid finer than a dot is drawn: the picture is the same, and no outlier is lost.
 * @param {object} points
 * @param {(number | null)[]} points.x
 * @param {(number | null)[]} points.y
 * @param {number[]} [points.among]
 * @param {(index: number) => unknown[]} points.describe The lines shown on pointing at a dot.
 * @param {string} [points.name]
 * @param {string} points.colour
 * @param {number} [points.size]
 * @param {number[]} [points.grid] Cells across and up.
 * @param {number} [points.few] Up to this many are all drawn.
 */
export function dots({
  x,
  y,
  among = [...x.keys()],
  describe,
  name,
  colour,
  size = 5,
  grid = [200, 120],
  few = FEW_DOTS,
}) {
  let drawn = among.filter((i) => x[i] != null && y[i] != null);
  if (drawn.length > few) {
    const [column, row] = [x, y].map((values, side) => {
      const [low, high] = extent(drawn.map((i) => values[i]));
      return (i) => Math.round((grid[side] * (values[i] - low)) / (high - low || 1));
    });
    const taken = new Set();
    drawn = drawn.filter((i) => {
      const cell = column(i) * (grid[1] + 1) + row(i);
      return !taken.has(cell) && taken.add(cell);
    });
  }
  return {
    type: "scatter",
    mode: "markers",
    name: plotText(name),
    x: drawn.map((i) => x[i]),
    y: drawn.map((i) => y[i]),
    hovertext: drawn.map((i) => plotText(...describe(i))),
    hoverinfo: "text",
    marker: { color: colour, size, opacity: 0.7 },
  };
}

/** A dotted line across the plot at this height. */
export const level = (y) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: GUIDE });
export const upright = (x) => ({ type: "line", yref: "paper", y0: 0, y1: 1, x0: x, x1: x, line: GUIDE });
export const diagonal = (low, high) => ({ type: "line", x0: low, y0: low, x1: high, y1: high, line: GUIDE });
