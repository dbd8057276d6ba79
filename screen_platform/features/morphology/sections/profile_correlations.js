import { chooser } from "../../../report/assets/choosers.js";
import { load } from "../../../report/assets/data.js";
import { BLUE_WHITE_RED, plot, plotText } from "../../../report/assets/plots.js";
import { labelAxis } from "../../../report/assets/ranked_plots.js";
import { section } from "../../../report/assets/sections.js";

section("profile_correlations", async (node) => {
  const MOST_CIRCLES = 50;
  const MOST_NAMED = 60;
  const colorscale = BLUE_WHITE_RED.map(([at, colour]) => [1 - at, colour]).reverse();
  const colorbar = { thickness: 10, len: 0.4, outlinewidth: 0, title: { text: "r" } };
  const kinds = [
    ["Treatments", await load("sample_r")],
    ["Features", await load("feature_r")],
  ];
  const chosen = chooser(node.querySelector(".toolbar"), "Between", kinds, draw);

  function draw() {
    const { name, r } = chosen();
    const hovertext = r.map((row, i) =>
      row.map((value, j) => plotText(name[i], name[j], `r = ${value?.toFixed(2) ?? "undefined"}`)),
    );
    const widest = Math.min(40, (0.6 * 760) / name.length);
    const circles = () => ({
      mode: "markers",
      x: r.flatMap((row) => [...row.keys()]),
      y: r.flatMap((row, i) => row.map(() => i)),
      hovertext: hovertext.flat(),
      marker: {
        size: r.flat().map((v) => widest * Math.sqrt(Math.abs(v))),
        color: r.flat(),
        cmin: -1,
        cmax: 1,
        colorscale,
        colorbar,
        opacity: 1,
        line: { width: 0 },
      },
    });
    const trace =
      name.length <= MOST_CIRCLES
        ? circles()
        : { type: "heatmap", z: r, zmin: -1, zmax: 1, colorscale, colorbar, hovertext };
    const side = {
      showline: false,
      tickfont: { size: 10 },
      showticklabels: name.length <= MOST_NAMED,
      constrain: "domain",
    };
    return plot(node, "grid", [{ ...trace, hoverinfo: "text" }], {
      xaxis: labelAxis(null, name, { ...side, most: 36, tickangle: -90, range: [-0.5, name.length - 0.5] }),
      yaxis: labelAxis(null, name, { ...side, most: 36, scaleanchor: "x", range: [name.length - 0.5, -0.5] }),
    });
  }
  await draw();
});
