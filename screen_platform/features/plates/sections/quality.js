import { chooser } from "../../../report/assets/choosers.js";
import { groupBy, loadRows } from "../../../report/assets/data.js";
import { find } from "../../../report/assets/dom.js";
import { plateAxis } from "../../../report/assets/plate_axis.js";
import { axis, dots, level, plot, VERDICT_COLOURS } from "../../../report/assets/plots.js";
import { section } from "../../../report/assets/sections.js";
import { contextName, formatNumber, naturalOrder, readoutLabel } from "../../../report/assets/text.js";

section("quality", async (node) => {
  const holder = find(node, "[data-measures]");
  if (!holder) return;
  const rows = (await loadRows("plate_qc")).sort((a, b) => naturalOrder(a.plate, b.plate));
  const toolbar = holder.querySelector(".toolbar");
  const measures = JSON.parse(holder.dataset.measures).map((one) => [one.title, one]);
  const measure = chooser(toolbar, "Showing", measures, draw);
  const readouts = [...groupBy(rows, ["readout"]).values()].map((group) => [readoutLabel(group[0].readout), group]);
  const chosen = chooser(toolbar, "Readout", readouts, draw);

  function draw() {
    const [{ name, title, limits }, reads] = [measure(), chosen()];
    const plates = [...new Set(reads.map((read) => read.plate))];
    const places = new Map(plates.map((plate, index) => [plate, index]));
    const [x, y] = [reads.map((read) => places.get(read.plate)), reads.map((read) => read[name])];
    const describe = (i) => [reads[i].plate, contextName(reads[i]), `${title} ${formatNumber(y[i])}`];
    const traces = Object.entries(VERDICT_COLOURS).map(([verdict, colour]) => {
      const among = [...reads.keys()].filter((i) => reads[i].verdict === verdict);
      return dots({
        x,
        y,
        among,
        describe,
        name: verdict,
        colour,
        size: 9,
        grid: [120, 12],
        few: verdict === "pass" ? 200 : Infinity,
      });
    });
    const layout = {
      showlegend: true,
      xaxis: plateAxis(plates),
      yaxis: axis(title),
      shapes: limits[reads[0].readout].map(level),
    };
    return plot(node, "trend", traces, layout);
  }
  await draw();
});
