import { chooser } from "../../../report/assets/choosers.js";
import { loadRows } from "../../../report/assets/data.js";
import { element, find, svgElement } from "../../../report/assets/dom.js";
import { axis, extent, level, plot, ROLE_COLOURS } from "../../../report/assets/plots.js";
import { opensPlates, section } from "../../../report/assets/sections.js";
import { formatNumber } from "../../../report/assets/text.js";

const INK = "#17313b";
const MARGIN = 0.08;

/** A plate's wells, each with its trace and what that was reduced to. */
function tracedWells(traces, reduction) {
  const reducedAt = new Map(reduction.well.map((well, i) => [well, i]));
  return traces.well.map((well, i) => {
    const reduced = (name) => reduction[name][reducedAt.get(well)];
    return {
      well,
      row: traces.row[i],
      col: traces.col[i],
      role: traces.role[i],
      contents: [traces.treatment[i] ?? traces.role[i], traces.cell_line[i]],
      x: traces.times_s[i],
      y: (traces.levels[i] ?? []).map((step) => traces.low[i] + step * traces.step[i]),
      reduced,
    };
  });
}

/** The window and the baseline, within the times that were read. */
function shadedSpans({ window_s, baseline_s }, times) {
  const [first, last] = times;
  const span = ([from, to], colour) => ({ from: Math.max(from, first), to: Math.min(to, last), colour });
  const spans = [span(window_s ?? [baseline_s?.[1] ?? first, last], "#e2edf9")];
  if (baseline_s) spans.push(span(baseline_s, "#e4e4e4"));
  return spans.filter(({ from, to }) => to > from);
}

function traceWall(wells, spans, times, show) {
  const [first, last] = times;
  const [[top, bottom], [left, right]] = ["row", "col"].map((side) => extent(wells.map((one) => one[side])));
  const ranges = wells.map(({ y }) => extent(y));
  const tallest = extent(ranges.map(([low, high]) => high - low))[1] || 1;
  const inCell = (share) => MARGIN + (1 - 2 * MARGIN) * share;
  const across = (seconds) => inCell((seconds - first) / (last - first || 1));
  const font = Math.min(0.6, Math.max(12, right - left + 1) / 38);
  const label = (x, y, text) => svgElement("text", { x, y, "font-size": font }, text);
  const columns = [...new Set(wells.map((one) => one.col))];
  const rows = new Map(wells.map((one) => [one.row, one.well.slice(0, -2)]));
  const height = bottom - top + 1;
  const shading = columns.flatMap((col) =>
    spans.map(({ from, to, colour }) =>
      svgElement("rect", { x: col + across(from), y: top, width: across(to) - across(from), height, fill: colour }),
    ),
  );
  const cells = wells.flatMap((one, at) => {
    const points = one.x.map(
      (seconds, i) => `${one.col + across(seconds)} ${one.row + 1 - inCell((one.y[i] - ranges[at][0]) / tallest)}`,
    );
    const state = one.reduced("is_masked") ? "masked" : one.reduced("value") == null && "missing";
    const place = { x: one.col, y: one.row, width: 1, height: 1 };
    return [
      svgElement("rect", { ...place, "data-well": one.well, "data-state": state, onpointerover: () => show(one) }),
      points.length > 0 &&
        svgElement("path", {
          d: `M${points.join("L")}`,
          stroke: one.role === "sample" ? INK : (ROLE_COLOURS[one.role] ?? ROLE_COLOURS.sample),
        }),
    ];
  });
  const edge = 2 * font;
  return svgElement(
    "svg",
    {
      viewBox: `${left - edge} ${top - edge} ${right - left + 1.05 + edge} ${height + 0.05 + edge}`,
      role: "application",
      "aria-label": "Wells. The arrow keys move from well to well.",
      tabindex: 0,
    },
    shading,
    [...rows].map(([row, name]) => label(left - font, row + 0.5, name)),
    columns.map((col) => label(col + 0.5, top - font, `${col}`)),
    cells,
  );
}

/** The next well in the direction of an arrow key; plates may have gaps. */
function wellBeside(wells, from, key) {
  const [along, across] = key === "ArrowUp" || key === "ArrowDown" ? ["row", "col"] : ["col", "row"];
  const distance = (one) => (one[along] - from[along]) * (key === "ArrowUp" || key === "ArrowLeft" ? -1 : 1);
  const ahead = wells.filter((one) => one[across] === from[across] && distance(one) > 0);
  return ahead.sort((a, b) => distance(a) - distance(b))[0] ?? from;
}

/** The well of median value among these. */
function typicalWell(wells) {
  const usable = wells.filter(({ reduced }) => reduced("value") != null && !reduced("is_masked"));
  return usable.sort((a, b) => a.reduced("value") - b.reduced("value"))[usable.length >> 1];
}

function tracePlot(node, one, wells, method, spans) {
  const { reduced } = one;
  const peers = wells.filter(({ contents }) => contents[1] == null || contents[1] === one.contents[1]);
  const controls = ["negative", "positive"].flatMap((role) => {
    const typical = typicalWell(peers.filter((other) => other.role === role));
    const line = { color: ROLE_COLOURS[role], width: 1 };
    return typical ? [{ x: typical.x, y: typical.y, mode: "lines", name: `Median ${role}`, line }] : [];
  });
  const own = { x: one.x, y: one.y, mode: "lines+markers", name: one.well, marker: { size: 3 }, line: { color: INK } };
  const isSlope = method.kinetic.endsWith("slope");
  const mark = {
    x: [reduced("from_s"), reduced("to_s")],
    y: [reduced("from_value"), reduced("to_value")],
    mode: isSlope ? "lines" : "markers",
    name: isSlope ? "Slope" : "Peak",
    line: { color: "#d9730d", width: 3 },
    marker: { color: "#d9730d", size: 9 },
  };
  const isMarked = reduced("value") != null && (isSlope || method.kinetic === "peak");
  const shapes = spans.map(({ from, to, colour }) => ({
    type: "rect",
    x0: from,
    x1: to,
    yref: "paper",
    y0: 0,
    y1: 1,
    fillcolor: colour,
    line: { width: 0 },
    layer: "below",
  }));
  return plot(node, "trace", [...controls, own, ...(isMarked ? [mark] : [])], {
    xaxis: axis("Time (s)", { showgrid: false }),
    yaxis: axis(method.made_from, { showgrid: false }),
    shapes: reduced("baseline") == null ? shapes : [...shapes, level(reduced("baseline"))],
    showlegend: true,
  });
}

section("traces", async (node) => {
  const [traces, reductions, methods] = await Promise.all(["traces", "reductions", "trace_windows"].map(loadRows));
  const toolbar = find(node, ".toolbar");
  const plates = [...new Set(traces.map(({ plate }) => plate))];
  const plate = chooser(
    toolbar,
    "Plate",
    plates.map((name) => [name, name]),
    draw,
  );
  const chosen = chooser(
    toolbar,
    "Readout",
    methods.map((method) => [method.readout, method]),
    draw,
  );

  function draw() {
    const method = chosen();
    const own = traces.find((one) => one.plate === plate() && one.made_from === method.made_from);
    const reduction = reductions.find((one) => one.plate === plate() && one.readout === method.readout);
    const wells = tracedWells(own, reduction);
    const times = extent(wells.flatMap(({ x }) => [x[0], x.at(-1)]));
    const spans = shadedSpans(method, times);

    let shown = null;

    function show(one) {
      shown = one;
      find(node, "[data-well].shown")?.classList.remove("shown");
      find(node, `[data-well="${one.well}"]`).classList.add("shown");
      const value = `${method.readout} ${one.reduced("bound") ?? "="} ${formatNumber(one.reduced("value"))}`;
      const facts = [...one.contents, value, one.reduced("remark")].filter(Boolean);
      find(node, ".trace-reading").replaceChildren(element("strong", {}, one.well), ` ${facts.join(" · ")}`);
      return tracePlot(node, one, wells, method, spans);
    }
    const wall = traceWall(wells, spans, times, show);
    wall.addEventListener("keydown", (event) => {
      if (!(event instanceof KeyboardEvent) || !event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      show(wellBeside(wells, shown, event.key));
    });
    find(node, "[data-wall]").replaceChildren(wall);
    find(node, "[data-about]").textContent = method.about;
    return show(typicalWell(wells.filter(({ role }) => role === "sample")) ?? wells[0]);
  }
  opensPlates(node, (wanted) => {
    plate.choose((name) => name === wanted);
    return draw();
  });
  await draw();
});
