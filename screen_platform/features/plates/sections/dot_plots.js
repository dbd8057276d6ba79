import { chooser, drawChosenGroup } from "../../../report/assets/choosers.js";
import { groupBy, hasBlock, keyOf, loadRows } from "../../../report/assets/data.js";
import { element, find } from "../../../report/assets/dom.js";
import { byPlateAndTime, plateAxis, readNamer } from "../../../report/assets/plate_axis.js";
import { axis, dots, level, plot, plotText, ROLE_COLOURS } from "../../../report/assets/plots.js";
import { withWells } from "../../../report/assets/reads.js";
import { section } from "../../../report/assets/sections.js";
import { formatNumber, naturalOrder } from "../../../report/assets/text.js";
import { MEASURE_TITLES } from "./measures.js";

const GOLDEN = 0.618034;
const LEVELS = { value: [], fold: [1], effect_pct: [0, 100] };
const FIGURE = ["cell_line", "readout"];
const PLATES_AT_A_TIME = 24;
const byFigure = (a, b) => naturalOrder(a.readout, b.readout) || naturalOrder(a.cell_line ?? "", b.cell_line ?? "");

/** Gives a function from a measure to its traces: a dot for each well. */
async function wellTraces(reads, names) {
  const plates = await Promise.all(reads.map(withWells));
  const of = (name) => plates.flatMap((read) => read[name]);
  const [well, role, treatment, isMasked] = ["well", "role", "treatment", "is_masked"].map(of);
  const position = plates.flatMap((read, index) => read.well.map(() => index));
  // Spreads a plate's wells evenly across its strip, and the same way every time.
  const x = position.map((index, i) => index + 0.7 * (((i * GOLDEN) % 1) - 0.5));
  return (name) => {
    const y = of(name);
    return Object.entries(ROLE_COLOURS).map(([kind, colour]) =>
      dots({
        x,
        y,
        among: [...x.keys()].filter((i) => role[i] === kind && !isMasked[i]),
        describe: (i) => [
          `${names[position[i]]} ${well[i]}`,
          treatment[i],
          `${MEASURE_TITLES[name]} ${formatNumber(y[i])}`,
        ],
        name: kind,
        colour,
        size: (kind === "sample" ? 4 : 5) + (plates.length < 5 ? 2 : 0),
        grid: [300, 80],
      }),
    );
  };
}

/** Gives a function from a measure to its traces: for each role, a line of medians in a band. */
function rangeTraces(reads, names, ranges) {
  const placeOf = new Map(reads.map((read, place) => [`${read.time_h} ${read.plate}`, place]));
  const placed = ranges
    .map((row) => ({ ...row, x: placeOf.get(`${row.time_h} ${row.plate}`) }))
    .sort((a, b) => a.x - b.x);
  return (name) =>
    Object.entries(ROLE_COLOURS).flatMap(([role, color]) => {
      const rows = placed.filter((row) => row.role === role && row[`${name}_median`] != null);
      const [low, middle, high] = ["minimum", "median", "maximum"].map((end) =>
        rows.map((row) => row[`${name}_${end}`]),
      );
      const shared = { x: rows.map((row) => row.x), mode: "lines", name: role, legendgroup: role };
      const edge = { ...shared, line: { width: 0 }, showlegend: false, hoverinfo: "skip" };
      const describe = (row, i) =>
        plotText(
          names[row.x],
          `${role}: median ${formatNumber(middle[i])}`,
          `${formatNumber(low[i])} to ${formatNumber(high[i])}`,
        );
      return [
        { ...edge, y: low },
        { ...edge, y: high, fill: "tonexty", fillcolor: `${color}38` },
        { ...shared, y: middle, line: { color, width: 1.5 }, hovertext: rows.map(describe), hoverinfo: "text" },
      ];
    });
}

section("dot_plots", async (node) => {
  const scales = await loadRows("colour_scales");
  const reads = (await loadRows("reads")).filter((read) => !read.is_empty);
  const ranges = groupBy(hasBlock("read_ranges") ? await loadRows("read_ranges") : [], FIGURE);
  const further = element("span");
  let latest = null;

  async function draw(plates, summary) {
    const names = plates.map(readNamer(plates));
    latest = names;
    const tracesOf = summary ? rangeTraces(plates, names, summary) : await wellTraces(plates, names);
    const scale = scales.find(({ readout }) => readout === plates[0].readout);
    for (const [figure, name] of [
      ["value", "value"],
      ["fold", scale.measure === "effect_pct" ? "effect_pct" : "fold"],
    ]) {
      if (latest !== names) return;
      const title = MEASURE_TITLES[name];
      const drawn = tracesOf(name).filter((trace) => trace.x.length);
      const nothing = { text: `${title} is undefined on these plates`, xref: "paper", yref: "paper", showarrow: false };
      await plot(node, figure, drawn, {
        showlegend: true,
        xaxis: plateAxis(names),
        yaxis: axis(title, { rangemode: scale.value_minimum === 0 ? "tozero" : "normal", visible: drawn.length > 0 }),
        shapes: drawn.length ? LEVELS[name].map(level) : [],
        annotations: drawn.length ? [] : [nothing],
      });
    }
  }

  await drawChosenGroup(node, reads.sort(byFigure), FIGURE, (plates) => {
    plates.sort(byPlateAndTime);
    const summary = ranges.get(keyOf(plates[0], FIGURE));
    further.replaceChildren();
    if (!summary) return draw(plates);
    const nameOf = readNamer(plates);
    const options = [["All", () => draw(plates, summary)]];
    for (let first = 0; first < plates.length; first += PLATES_AT_A_TIME) {
      const some = plates.slice(first, first + PLATES_AT_A_TIME);
      options.push([`${nameOf(some[0])} to ${nameOf(some.at(-1))}`, () => draw(some)]);
    }
    const chosen = chooser(find(node, ".toolbar").appendChild(further), "Plates", options, () => chosen()());
    return chosen()();
  });
});
