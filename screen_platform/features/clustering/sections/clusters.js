import { chooser } from "../../../report/assets/choosers.js";
import { load } from "../../../report/assets/data.js";
import { find } from "../../../report/assets/dom.js";
import { axis, level, plot, plotText } from "../../../report/assets/plots.js";
import { section } from "../../../report/assets/sections.js";
import { counted, formatNumber } from "../../../report/assets/text.js";
import { classesOf, clusterClasses, heatScale, namedAxis, shortened, UNCOLOURED } from "./cluster_colours.js";

const MIXED = "#44565f";

section("clusters", async (node) => {
  const [leaves, cells, notes] = await Promise.all(["cluster_leaves", "cluster_cells", "sample_annotation"].map(load));
  const n = leaves.sample.length;
  const rowOf = new Map(notes.sample.map((sample, row) => [sample, row]));
  const hasTree = leaves.merge_step?.[0] != null;
  const k = new Set(leaves.cluster).size;

  /**
   * Replays the merges. Each joins the subtree that ends at a leaf to the one that starts after it.
   * A branch has the colour of a class if all its leaves are of it.
   */
  function branches(classes) {
    const ending = leaves.cluster.map((_, i) => ({ first: i, last: i, x: i + 1, y: 0, colour: MIXED }));
    for (const { colour, among } of classes) for (const i of among) ending[i].colour = colour;
    const starting = [...ending];
    const lines = new Map();
    const merges = [...Array(n - 1).keys()].sort((a, b) => leaves.merge_step[a] - leaves.merge_step[b]);
    for (const i of merges) {
      const [left, right, y] = [ending[i], starting[i + 1], leaves.merge_height[i]];
      const colour = left.colour === right.colour ? left.colour : MIXED;
      if (!lines.has(colour)) lines.set(colour, { x: [], y: [] });
      lines.get(colour).x.push(left.x, left.x, right.x, right.x, null);
      lines.get(colour).y.push(left.y, y, y, right.y, null);
      starting[left.first] = ending[right.last] = {
        first: left.first,
        last: right.last,
        x: (left.x + right.x) / 2,
        y,
        colour,
      };
    }
    const heights = [0, ...merges.map((i) => leaves.merge_height[i])];
    const traces = [...lines].map(([color, points]) => ({
      ...points,
      type: "scatter",
      mode: "lines",
      yaxis: "y3",
      line: { color, width: 1 },
      hoverinfo: "skip",
      showlegend: false,
    }));
    return { traces, cut: k > 1 ? [{ ...level((heights[n - k] + heights[n - k + 1]) / 2), yref: "y3" }] : [] };
  }

  /** A bar for each run of neighbours in one class. */
  function strip(classes, base, showlegend) {
    return classes.map(({ name, colour, among, text }) => {
      const runs = [];
      for (const i of among.toSorted((a, b) => a - b)) {
        if (runs.at(-1)?.last === i - 1) runs.at(-1).last = i;
        else runs.push({ first: i, last: i });
      }
      return {
        type: "bar",
        yaxis: "y2",
        name: shortened(name, 30),
        base,
        x: runs.map(({ first, last }) => (first + last) / 2 + 1),
        width: runs.map(({ first, last }) => last - first + 1),
        y: runs.map(() => 0.85),
        marker: { color: colour, line: { width: text ? 1 : 0, color: "#fff" } },
        text,
        textposition: "inside",
        insidetextanchor: "middle",
        textangle: 0,
        hovertext: plotText(name),
        hoverinfo: "text",
        showlegend,
      };
    });
  }

  const positions = cells.position[0];
  const describe = (row) => (value, i) =>
    plotText(leaves.sample[positions[i] - 1], cells.feature[row], value == null ? "missing" : formatNumber(value));
  const heat = {
    type: "heatmap",
    x: positions,
    y: cells.feature.map((_, row) => row + 1),
    z: cells.value,
    hovertext: cells.value.map((values, row) => values.map(describe(row))),
    hoverinfo: "text",
    ...heatScale(cells.value.flat()),
  };
  const holder = find(node, "[data-plot]");
  const isNamed = n <= holder.clientWidth / 9;
  const sizes = { heat: Math.max(90, 11 * cells.feature.length), strips: 46, tree: hasTree ? 170 : 0 };
  const total = sizes.heat + sizes.strips + sizes.tree;
  const [top, above] = [sizes.heat / total, (sizes.heat + sizes.strips) / total];
  holder.style.height = `${total + (isNamed ? 200 : 110)}px`;

  function draw() {
    const column = annotation();
    const classes = column ? classesOf(leaves.sample.map((sample) => notes[column][rowOf.get(sample)])) : [];
    const colorbar = { thickness: 10, len: Math.min(top, 200 / total), y: top, yanchor: "top", outlinewidth: 0 };
    const labels = column ? [column, "cluster"] : ["cluster"];
    // Every colour in the figure is the legend's, so beside an annotation the clusters are only numbered.
    const numbered = clusterClasses(leaves.cluster).map((c) => ({
      ...c,
      colour: column ? MIXED : c.colour,
      text: `${leaves.cluster[c.among[0]]}`,
    }));
    const strips = [...strip(numbered, labels.length - 0.42, !column), ...strip(classes, 0.58, true)];
    const tree = hasTree ? branches(column ? classes : numbered) : { traces: [], cut: [] };
    const range = [0.5, n + 0.5];
    return plot(node, "heat_map", [{ ...heat, colorbar }, ...strips, ...tree.traces], {
      barmode: "overlay",
      showlegend: true,
      xaxis: isNamed
        ? namedAxis(leaves.sample, 24, { range, tickangle: -90, tickfont: { size: 9 } })
        : axis(counted(n, "sample"), { range, showticklabels: false, showgrid: false }),
      yaxis: namedAxis(cells.feature, holder.clientWidth / 26, {
        domain: [0, top],
        tickfont: { size: 9 },
        range: [cells.feature.length + 0.5, 0.5],
      }),
      yaxis2: namedAxis(labels, 30, { domain: [top, above], range: [0.45, labels.length + 0.55], fixedrange: true }),
      yaxis3: axis("Height", { domain: [above, 1], showgrid: false, rangemode: "tozero", visible: hasTree }),
      shapes: [
        ...tree.cut,
        {
          type: "rect",
          xref: "paper",
          x0: 0,
          x1: 1,
          yref: "paper",
          y0: 0,
          y1: top,
          fillcolor: UNCOLOURED,
          line: { width: 0 },
          layer: "below",
        },
      ],
    });
  }
  const columns = Object.keys(notes)
    .slice(1)
    .map((name) => [name, name]);
  const annotation = chooser(node.querySelector(".toolbar"), "Colour by", [...columns, ["cluster", null]], draw);
  await draw();
});
