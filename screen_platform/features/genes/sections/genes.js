import { groupBy, hasBlock, keyOf, loadRows } from "../../../report/assets/data.js";
import { axis, plot, plotText } from "../../../report/assets/plots.js";
import { drawWithTable, labelAxis, SIDE_COLOURS } from "../../../report/assets/ranked_plots.js";
import { section } from "../../../report/assets/sections.js";
import { badge } from "../../../report/assets/table.js";
import { contextName, formatNumber, treatmentName } from "../../../report/assets/text.js";

section("genes", async (node) => {
  const CONTEXT = ["cell_line", "time_h", "split", "readout"];
  const GENE = [...CONTEXT, "gene"];
  const byGene = async (block) => groupBy(await loadRows(block), GENE);
  const leading = hasBlock("leading_reagents") ? await byGene("leading_reagents") : new Map();
  let [all, inView] = [null, null];

  const describe = (reagent) =>
    plotText(
      treatmentName(reagent),
      `score ${formatNumber(reagent.score)}`,
      reagent.seed && `seed ${reagent.seed}: ${formatNumber(reagent.seed_effect)}`,
      reagent.seed && `corrected ${formatNumber(reagent.corrected_score)}`,
    );

  async function draw(genes) {
    inView = genes;
    const isLeading = genes.every((gene) => leading.has(keyOf(gene, GENE)));
    if (!isLeading) all ??= byGene("gene_reagents");
    const reagents = isLeading ? leading : await all;
    if (inView !== genes) return;
    const points = genes.flatMap((gene, place) =>
      reagents
        .get(keyOf(gene, GENE))
        .filter((reagent) => reagent.score != null)
        .map((reagent, i, all) => ({ ...reagent, x: place + (0.5 * (i + 0.5)) / all.length - 0.25 })),
    );
    const marks = (name, chosen, marker) => ({
      type: "scatter",
      mode: "markers",
      name,
      x: chosen.map((reagent) => reagent.x),
      y: chosen.map((reagent) => reagent.score),
      hovertext: chosen.map(describe),
      hoverinfo: "text",
      marker,
    });
    const effects = {
      type: "bar",
      showlegend: false,
      x: [...genes.keys()],
      y: genes.map((gene) => gene.effect),
      width: 0.7,
      marker: { color: genes.map((gene) => `${SIDE_COLOURS[gene.direction]}${gene.is_hit ? "bb" : "33"}`) },
      hovertext: genes.map((gene) => plotText(gene.gene, `effect ${formatNumber(gene.effect)}`)),
      hoverinfo: "text",
    };
    const bySeed = points.filter((reagent) => reagent.is_seed_driven);
    const others = points.filter((reagent) => !reagent.is_seed_driven);
    const traces = [
      effects,
      marks("Reagent", others, { color: "#17313b", size: 7, line: { color: "#fff", width: 1 } }),
      marks("Explained by its seed", bySeed, { color: "#d9730d", size: 9, symbol: "x" }),
    ];
    const names = genes.map((gene) => gene.gene);
    return plot(node, "reagents", traces, {
      showlegend: bySeed.length > 0,
      xaxis: labelAxis(null, names, { most: 14, range: [-0.6, Math.max(names.length, 8) - 0.4] }),
      yaxis: axis("Score", { zeroline: true, zerolinecolor: "#b9c3c8" }),
    });
  }

  const call = (row) => (row.is_hit ? badge("hit", row.direction) : row.is_hit == null ? badge("not tested") : "no");
  const nameOf = (key) => `${contextName(key)} · ${key.direction}`;
  let drawing;
  const onPage = (genes) => {
    drawing = draw(genes);
  };
  const options = { cells: new Map([["is_hit", call]]), onPage };
  await drawWithTable(node, "gene_scores", [...CONTEXT, "direction"], nameOf, () => drawing, options);
});
