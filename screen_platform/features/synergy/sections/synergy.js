import { chooser } from "../../../report/assets/choosers.js";
import { flagBadges, shortNumber, unitText } from "../../../report/assets/curve_cards.js";
import { indices, load, rowAt } from "../../../report/assets/data.js";
import { element, find } from "../../../report/assets/dom.js";
import { axis, extent, level, plot, plotText } from "../../../report/assets/plots.js";
import { section } from "../../../report/assets/sections.js";
import { badge, COLUMNS, optionalFigures, Table } from "../../../report/assets/table.js";
import { contextName, counted } from "../../../report/assets/text.js";
import { ascending, drawBlock, MODEL_NAMES, signed } from "./synergy_maps.js";

section("synergy", async (node) => {
  const CALLS = {
    synergistic: ["up", "#b2182b"],
    additive: ["info", "#7d8f99"],
    antagonistic: ["down", "#2166ac"],
  };
  const blocks = { ...(await load("synergy_scores")), ...(await load("synergy_matrices")) };
  const [toolbar, panel] = [".all-blocks", ".block"].map((part) => find(node, part));
  const threshold = Number(toolbar.dataset.threshold);
  const callBadge = (call, status) => (call == null ? badge(status ?? "undefined") : badge(call, CALLS[call][0]));
  blocks.call ??= indices(blocks).map(() => null);
  const has = (column) => blocks[column].some((value) => value != null);
  const isFirst = (model) => (model === toolbar.dataset.model ? 2 : 0) + Number(has(model));
  const models = Object.entries(MODEL_NAMES)
    .map(([model, name]) => [name, model])
    .sort((a, b) => isFirst(b[1]) - isFirst(a[1]));
  const measures = [
    ["Combination sensitivity (CSS)", "css"],
    ["Mean inhibition (%)", "mean_inhibition"],
  ];
  let block = rowAt(blocks, 0);
  let third = () => null;

  const scatterModel = chooser(toolbar, "Model", models, showAll);
  const measure = chooser(
    toolbar,
    "Against",
    (has("css") ? measures : measures.slice(1)).map((m) => [m[0], m]),
    showAll,
  );
  const model = chooser(panel.querySelector(".toolbar"), "Model", models, showMaps);
  const thirdHolder = panel.querySelector(".toolbar").appendChild(element("span"));

  /** Null for a block that is called by its mean scores. */
  function seriesVerdict(row) {
    const name = { combination_index: "Combination index", shift: "Potency shift" }[row.called_by];
    if (!name) return null;
    const value = row[row.called_by] == null ? "" : shortNumber(row[row.called_by]);
    return element("span", {}, element("strong", {}, name), ` ${value} `, callBadge(row.call));
  }

  async function showAll() {
    const [x, y] = [blocks[measure()[1]], blocks[scatterModel()]];
    const ends = indices(blocks).filter((i) => blocks.is_endpoint?.[i] !== false && !seriesVerdict(rowAt(blocks, i)));
    for (const part of [toolbar, find(node, '[data-plot="blocks"]')]) part.style.display = ends.length ? "" : "none";
    const drawn = ends.filter((i) => x[i] != null && y[i] != null && blocks.call[i] != null);
    const describe = (i) => plotText(blocks.combination[i], contextName(rowAt(blocks, i)), signed(y[i]));
    const trace = (call, isDisputed) => {
      const among = drawn.filter((i) => blocks.call[i] === call && blocks.is_disputed[i] === isDisputed);
      const [symbol, size] = [isDisputed ? "circle-open" : "circle", drawn.length > 100 ? 7 : 11];
      return {
        type: "scatter",
        mode: "markers",
        name: isDisputed ? `${call}, models disagree` : call,
        x: among.map((i) => x[i]),
        y: among.map((i) => y[i]),
        customdata: among,
        hovertext: among.map(describe),
        hoverinfo: "text",
        marker: { color: CALLS[call][1], symbol, size, opacity: 0.8 },
      };
    };
    const traces = Object.keys(CALLS).flatMap((call) => [trace(call, false), trace(call, true)]);
    const reach = 1.1 * extent([1.5 * threshold, ...drawn.map((i) => Math.abs(y[i]))])[1];
    const scatter = await plot(node, "blocks", traces, {
      xaxis: axis(measure()[0]),
      yaxis: axis(`${MODEL_NAMES[scatterModel()]} score`, { range: [-reach, reach] }),
      shapes: [level(threshold), level(-threshold)],
      showlegend: true,
    });
    const missing = ends.length - drawn.length;
    const note = `Not drawn, as a value or the call is undefined: ${counted(missing, "block")}.`;
    node.querySelector(".undrawn").textContent = missing ? note : "";
    return scatter;
  }

  function showMaps() {
    find(node, '[data-plot="surface"]').style.display = block.design === "fixed_ratio" ? "none" : "";
    return drawBlock(node, block, model(), third(), threshold);
  }

  function modelCall(name, key) {
    const interval =
      block[`${key}_low`] == null ? "" : ` (${signed(block[`${key}_low`])} to ${signed(block[`${key}_high`])})`;
    const score = block[key] == null ? "" : ` ${signed(block[key])}${interval}`;
    const call = seriesVerdict(block) ? (score ? "" : "undefined") : callBadge(block[`${key}_call`]);
    return element("span", {}, element("strong", {}, name), `${score} `, call);
  }

  function showBlock() {
    panel.querySelector("h3").textContent = `${block.combination} · ${contextName(block)}`;
    const best =
      block.window &&
      `Most synergistic window: ${block.window} (${MODEL_NAMES[block.window_model]} ${signed(block.window_score)}).`;
    const notes = element("span", { class: "muted" }, [best, block.reason].filter(Boolean).join(" "));
    panel
      .querySelector(".block-calls")
      .replaceChildren(
        seriesVerdict(block) ?? "",
        ...models.map(([name, key]) => modelCall(name, key)),
        notes,
        flagBadges(block),
      );
    thirdHolder.replaceChildren();
    third = () => null;
    if (block.treatment_3 != null) {
      const doses = ascending(block.cell_dose_3);
      const options = doses.map((dose) => [`${shortNumber(dose)} ${unitText(block.dose_unit_3)}`, dose]);
      const chosen = chooser(thirdHolder, block.treatment_3, options, showMaps);
      const highest = doses.findLast((dose) => dose <= (block.window_dose_3_max ?? dose) * 1.00001);
      chosen.choose((dose) => dose === highest);
      third = chosen;
    }
    return showMaps();
  }

  function pick(row) {
    block = row;
    panel.scrollIntoView({ block: "start", behavior: "smooth" });
    showBlock();
  }

  const cells = new Map(
    Object.entries({
      ...Object.fromEntries(optionalFigures(["combination_index", "shift"])),
      call: (row) => callBadge(row.call, row.status),
    }),
  );
  new Table(node.querySelector(".block-table"), COLUMNS.synergy_scores, { cells, pageRows: 8, onPick: pick }).show(
    blocks,
  );
  const [scatter] = await Promise.all([showAll(), showBlock()]);
  scatter.on("plotly_click", ({ points }) => pick(rowAt(blocks, points[0].customdata)));
});
