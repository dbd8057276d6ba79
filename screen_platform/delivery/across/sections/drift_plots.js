// Z′ and the negatives' CV of plates in date order, from rows of qc_drift.

import { drawChosenGroup } from "../../../report/assets/choosers.js";
import { axis, dots, plot, VERDICT_COLOURS } from "../../../report/assets/plots.js";
import { formatNumber } from "../../../report/assets/text.js";

export function drawDrift(node, plates) {
  function figure(rows, name, title) {
    const [x, y] = [[...rows.keys()], rows.map((row) => row[name])];
    const describe = (i) => [`${rows[i].screen} · ${rows[i].plate}`, rows[i].date, formatNumber(y[i])];
    const traces = Object.entries(VERDICT_COLOURS).map(([verdict, colour]) =>
      dots({ x, y, among: x.filter((i) => rows[i].verdict === verdict), describe, name: verdict, colour, size: 7 }),
    );
    const recent = rows.map((row) => row[`recent_${name}`]);
    const median = {
      mode: "lines",
      name: "recent median",
      x,
      y: recent,
      line: { color: "#17313b" },
      hoverinfo: "skip",
    };
    const starts = x.filter((i) => rows[i].date !== rows[i - 1]?.date);
    const tickvals = starts.filter((_, k) => k % Math.ceil(starts.length / 10) === 0);
    const xaxis = axis("Plates in date order", { tickvals, ticktext: tickvals.map((i) => rows[i].date) });
    return plot(node, name, [...traces, median], { showlegend: true, xaxis, yaxis: axis(title) });
  }

  const draw = (rows) =>
    Promise.all([figure(rows, "z_prime", "Z′"), figure(rows, "negative_cv_pct", "Negative CV (%)")]);
  return drawChosenGroup(node, plates, ["readout"], draw);
}
