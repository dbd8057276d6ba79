// Figures that the sections on prediction and comparison share.

import { drawChosenGroup } from "./choosers.js";
import { hasBlock, loadRows } from "./data.js";
import { find } from "./dom.js";
import { axis, dots, extent, level, PALETTE, plot, plotText, shortLabel } from "./plots.js";
import { COLUMNS, Table } from "./table.js";
import { formatCount, formatNumber } from "./text.js";

export const SIDE_COLOURS = { down: "#1f5fa8", up: "#b2182b", neither: "#9aa8b0" };
const WHITE_TO_TEAL = [
  [0, "#ffffff"],
  [1, "#0d6a78"],
];

/**
 * An axis with a name at each whole number, of at most `most` letters.
 * @param {string | null} title
 * @param {unknown[]} names
 * @param {{most?: number, [setting: string]: unknown}} [settings]
 */
export function labelAxis(title, names, { most, ...more } = {}) {
  const ticktext = names.map((name) => plotText(shortLabel(`${name}`, most)));
  return axis(title, { tickvals: [...names.keys()], ticktext, showgrid: false, ...more });
}

/**
 * Horizontal bars, the first on top, with room for `slots` of them.
 * @param {HTMLElement} node
 * @param {string} name
 * @param {{name: string, value: number, colour?: string, lines?: string[], error?: number}[]} bars
 * @param {string} title
 * @param {{most?: number, slots?: number, [setting: string]: unknown}} [layout]
 */
export function rankedBars(node, name, bars, title, { most, slots = bars.length, ...layout } = {}) {
  const trace = {
    type: "bar",
    orientation: "h",
    x: bars.map((bar) => bar.value),
    y: [...bars.keys()],
    width: 0.7,
    marker: { color: bars.map((bar) => bar.colour ?? PALETTE[0]) },
    error_x: {
      array: bars.map((bar) => bar.error ?? null),
      visible: bars.some((bar) => bar.error != null),
      color: "#17313b",
      thickness: 1,
      width: 3,
    },
    hovertext: bars.map((bar) => plotText(bar.name, ...(bar.lines ?? [formatNumber(bar.value)]))),
    hoverinfo: "text",
  };
  return plot(node, name, [trace], {
    margin: { l: 60, r: 16, t: 12, b: 48 },
    xaxis: axis(title, { zeroline: true, zerolinecolor: "#b9c3c8" }),
    yaxis: labelAxis(
      null,
      bars.map((bar) => bar.name),
      { most, range: [slots - 0.4, -0.6] },
    ),
    ...layout,
  });
}

/** A square of shares from 0 to 1, with `label(row, column)` written in its cells if they fit. */
export function shareGrid(node, name, { names, share, label, describe, titles = [] }) {
  const cells = (of) => names.map((_, row) => names.map((_, column) => of(row, column)));
  const written = (y, x) => ({
    x,
    y,
    text: plotText(label(y, x)),
    showarrow: false,
    font: { color: share(y, x) > 0.6 ? "#fff" : "#17313b", size: names.length > 8 ? 10 : 12 },
  });
  const trace = {
    type: "heatmap",
    z: cells(share),
    zmin: 0,
    zmax: 1,
    colorscale: WHITE_TO_TEAL,
    showscale: names.length > 14,
    colorbar: { thickness: 10, outlinewidth: 0 },
    xgap: 1,
    ygap: 1,
    hovertext: cells((row, column) => plotText(...describe(row, column))),
    hoverinfo: "text",
  };
  const tickfont = { size: names.length > 20 ? 8 : 11 };
  return plot(node, name, [trace], {
    margin: { l: 60, r: 16, t: 12, b: 48 },
    plot_bgcolor: "#e9edef",
    xaxis: labelAxis(titles[0], names, { showline: false, tickfont }),
    yaxis: labelAxis(titles[1], names, { showline: false, tickfont, autorange: "reversed" }),
    annotations: names.length > 14 ? [] : cells(written).flat(),
  });
}

/** Effect against -log10 p, from columns in order of p. The first few that have room are named. */
export function volcano(node, name, points, title) {
  const { x, surprise: y, feature, direction } = points;
  const describe = (i) => [feature[i], formatNumber(x[i]), `adjusted p ${formatNumber(points.p_adjusted[i])}`];
  const counts = { neither: points.n_tested - points.n_up - points.n_down, down: points.n_down, up: points.n_up };
  const traces = Object.entries(counts).map(([side, n]) =>
    dots({
      x,
      y,
      among: [...x.keys()].filter((i) => (direction[i] ?? "neither") === side),
      describe,
      name: `${side === "neither" ? "not significant" : side} (${formatCount(n)})`,
      colour: SIDE_COLOURS[side],
      size: 6,
    }),
  );
  // The names stand beyond the outermost dots.
  const half = find(node, `[data-plot="${name}"]`).clientWidth / 2 - 30;
  const longest = Math.max(...feature.slice(0, 30).map((text) => Math.min(12, text.length)));
  const widening = Math.max(1.3, half / Math.max(half - 18 - 7 * longest, 30));
  const [reach, top] = [widening * extent(x.map(Math.abs))[1] || 1, 1.1 * extent(y)[1] || 1];
  const named = [];
  for (const i of [...x.keys()].slice(0, 30)) {
    const covers = (j) => x[i] * x[j] > 0 && Math.abs(y[i] - y[j]) < 0.04 * top;
    if (named.length < 10 && !named.some(covers)) named.push(i);
  }
  const label = (i) => ({
    x: x[i],
    y: y[i],
    text: plotText(shortLabel(feature[i], 12)),
    xanchor: x[i] < 0 ? "right" : "left",
    ax: x[i] < 0 ? -16 : 16,
    ay: 0,
    arrowhead: 0,
    arrowwidth: 0.5,
    arrowcolor: "#5b6d76",
    standoff: 3,
    font: { size: 10 },
  });
  const least = direction.findLastIndex((side) => side != null);
  return plot(node, name, traces, {
    showlegend: true,
    xaxis: axis(title, { range: [-reach, reach], zeroline: true, zerolinecolor: "#b9c3c8" }),
    yaxis: axis("−log10 p", { range: [0, top] }),
    shapes: least < 0 ? [] : [level(y[least])],
    annotations: named.map(label),
  });
}

/** Such as "hits · cell_count". */
export const kindName = (row) => [row.source, row.readout].filter((part) => part != null).join(" · ");

/**
 * A figure and a table of the same chosen group of a listing's rows, in the section's
 * `data-listing` element. `draw` gets the group's rows, or the first of them if the listing is `lightened`.
 */
export async function drawWithTable(node, listing, keys, nameOf, draw, options = {}) {
  const columns = COLUMNS[listing].map((column) => ({
    ...column,
    isDetail: column.isDetail || keys.includes(column.name),
    choices: keys.includes(column.name) ? null : column.choices,
  }));
  const table = new Table(node.querySelector("[data-listing]"), columns, options);
  const show = async (group) => {
    await table.showBlock(listing, (data, i) => keys.every((key) => data[key]?.[i] === group[0][key]));
    return draw(group);
  };
  const rows = await loadRows(hasBlock(`${listing}-first`) ? `${listing}-first` : listing);
  return drawChosenGroup(node, rows, keys, show, nameOf);
}
