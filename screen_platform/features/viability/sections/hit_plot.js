import { chooser } from "../../../report/assets/choosers.js";
import { groupBy, indices, keyOf, load, loadRows, rowAt } from "../../../report/assets/data.js";
import { find } from "../../../report/assets/dom.js";
import { axis, dots, level, plot } from "../../../report/assets/plots.js";
import { section } from "../../../report/assets/sections.js";
import { contextName, formatNumber, naturalOrder, treatmentName } from "../../../report/assets/text.js";
import { chanceNote, limitTable } from "./limit_table.js";

section("hit_plot", async (node) => {
  const CONTEXT = ["cell_line", "time_h", "split", "readout"];
  const CALLS = [
    ["inactive", "#9aa8b0"],
    ["weak", "#c98a1b"],
    ["down hit", "#1f5fa8"],
    ["up hit", "#b2182b"],
  ];
  const [rules, limitRows] = await Promise.all(["hit_rules", "hit_limits"].map(loadRows));
  const limitsByContext = groupBy(limitRows, CONTEXT);
  const hits = await load("ranking");
  const place = (i) => Object.fromEntries([["i", i], ...CONTEXT.map((key) => [key, hits[key]?.[i]])]);
  const scored = indices(hits).map(place);
  const describe = (i) => [
    treatmentName(rowAt(hits, i)),
    hits.gene?.[i],
    `${sizeOf(i)} · score ${formatNumber(hits.score[i])}`,
  ];
  const ruleOf = (i) => rules.find(({ readout }) => readout === hits.readout[i]);
  const sizeOf = (i) =>
    ruleOf(i).needs === "effect" ? `Effect ${formatNumber(hits.effect_pct[i])}%` : `Fold ${formatNumber(hits.fold[i])}`;
  const byScore = ({ z, way }) => ({ name: "score", title: "Mean score", limits: way ? [way * z] : [-z, z] });
  function bySize(rule) {
    if (rule.needs === "effect") return { name: "effect_pct", title: "Mean effect (%)", limits: [rule.effect_pct] };
    if (rule.needs === "score") return byScore(rule);
    return { name: "fold", title: "Mean fold change", limits: [rule.fold_below, rule.fold_above] };
  }
  const MEASURES = [["Score", byScore]];
  if (rules.some(({ needs }) => needs !== "score")) {
    MEASURES.unshift([rules.every(({ needs }) => needs === "fold") ? "Fold change" : "Effect", bySize]);
  }
  const toolbar = node.querySelector(".toolbar");
  const contexts = [...groupBy(scored, CONTEXT).values()].map((rows) => [contextName(rows[0]), rows]);
  const chosen = chooser(
    toolbar,
    "Showing",
    contexts.sort(([a], [b]) => naturalOrder(a, b)),
    draw,
  );
  const measure = chooser(toolbar, "Ranked by", MEASURES, draw);

  function draw() {
    const { name, title, limits } = measure()(ruleOf(chosen()[0].i));
    const rank = hits[`${name}_rank`];
    const ranked = chosen()
      .map((row) => row.i)
      .filter((i) => rank[i] != null)
      .sort((i, j) => rank[i] - rank[j]);
    const [x, y] = [ranked.map((i) => rank[i]), ranked.map((i) => hits[name][i])];
    const traces = CALLS.map(([call, colour]) => {
      const among = [...x.keys()].filter((k) => hits.call[ranked[k]] === call);
      const size = call === "inactive" ? 5 : 7;
      return dots({ x, y, among, describe: (k) => describe(ranked[k]), name: call, colour, size });
    });
    const tried = limitsByContext.get(keyOf(chosen()[0], CONTEXT));
    if (tried) {
      find(node, "#hit-limits").replaceChildren(limitTable(tried));
      find(node, "#chance").textContent = chanceNote(tried);
    }
    const layout = { showlegend: true, xaxis: axis("Rank"), yaxis: axis(title), shapes: limits.map(level) };
    return plot(node, "calls", traces, layout);
  }
  await draw();
});
