import { chooser } from "../../../report/assets/choosers.js";
import { loadRows } from "../../../report/assets/data.js";
import { byPlateAndTime } from "../../../report/assets/plate_axis.js";
import { plateMap, scaleLegend } from "../../../report/assets/plate_maps.js";
import { axis, plot, upright } from "../../../report/assets/plots.js";
import { opensPlates, section } from "../../../report/assets/sections.js";
import { contextName, counted, percent } from "../../../report/assets/text.js";
import { PHASES } from "./phases.js";

section("dna_gates", async (node) => {
  const plates = (await loadRows("gated_plates")).sort(byPlateAndTime);
  const toolbar = node.querySelector(".toolbar");
  const nameOf = (plate) => [plate.plate, contextName(plate)].filter(Boolean).join(" · ");
  const chosen = chooser(
    toolbar,
    "Plate",
    plates.map((plate) => [nameOf(plate), plate]),
    draw,
  );
  const phase = chooser(
    toolbar,
    "Map of",
    PHASES.map((one) => [one.name, one.column]),
    draw,
  );
  phase.choose((column) => column === "g2_m");
  opensPlates(node, (name) => {
    chosen.choose(({ plate }) => plate === name);
    return draw();
  });

  function density(plate) {
    const [x, y] = [plate.dna ?? [], plate.density ?? []];
    const edges = [0, plate.cut_sub_g1, plate.cut_g0_g1, plate.cut_s, plate.cut_g2_m, x.at(-1) ?? 3 * plate.peak_2n];
    const shaded = PHASES.map(({ colour }, i) => ({
      ...upright(edges[i]),
      x1: edges[i + 1],
      type: "rect",
      fillcolor: colour,
      opacity: 0.16,
      line: { width: 0 },
      layer: "below",
    }));
    const peaks = [plate.peak_2n, plate.peak_4n].map(upright);
    const names = PHASES.map(({ name }, i) => ({
      x: (edges[i] + edges[i + 1]) / 2,
      y: 1,
      yref: "paper",
      yanchor: "bottom",
      text: name,
      showarrow: false,
    }));
    const isGated = plate.peak_2n != null;
    return plot(node, "density", [{ mode: "lines", x, y, line: { color: "#17313b" }, hoverinfo: "x" }], {
      xaxis: axis("Total DNA intensity", { showgrid: false }),
      yaxis: axis("Density", { showticklabels: false, showgrid: false, rangemode: "tozero" }),
      shapes: isGated ? [...shaded, ...peaks] : [],
      annotations: isGated ? names : [],
    });
  }

  function map(plate) {
    const wells = plate.well.map((well, i) => ({
      i,
      well,
      value: plate[phase()][i],
      role: plate.role[i],
      isMasked: plate.is_masked[i],
    }));
    const rising = wells
      .filter((well) => !well.isMasked && well.value != null)
      .map((well) => well.value)
      .sort((a, b) => a - b);
    const scale = { low: 0, middle: rising[rising.length >> 1], high: rising.at(-1) };
    const describe = ({ i, value }) =>
      [plate.treatment[i], `${percent(value)} of ${counted(plate.n_cells[i], "cell")}`, plate.well_flags[i]]
        .filter(Boolean)
        .join(" · ");
    const legend = scaleLegend(scale, [scale.low, scale.middle, scale.high].map(percent));
    node
      .querySelector("[data-map]")
      .replaceChildren(legend, plateMap({ size: plate.plate_size, scale, wells }, describe));
  }

  function draw() {
    const plate = chosen();
    const facts = [`From ${counted(plate.n_control_cells, "control cell")}`, plate.flags];
    node.querySelector("[data-flags]").textContent = `${facts.filter(Boolean).join("; ")}.`;
    map(plate);
    return density(plate);
  }
  await draw();
});
