// A section of curves: heat map, overlay and gallery, all of the chosen read and readout.

import { chooser } from "../../../report/assets/choosers.js";
import { curveCard, doseTitle, flagBadges, isFlat, lineName, potencyText } from "../../../report/assets/curve_cards.js";
import { groupBy, indices, load, rowAt } from "../../../report/assets/data.js";
import { element } from "../../../report/assets/dom.js";
import { section } from "../../../report/assets/sections.js";
import { subjectFigure } from "../../../report/assets/subject.js";
import { COLUMNS, Table } from "../../../report/assets/table.js";
import { contextName, naturalOrder } from "../../../report/assets/text.js";
import { drawOverlay, drawSensitivity, potencyOrBound } from "./curve_plots.js";
import { termsOf } from "./curve_terms.js";

export const GROWTH_CURVES = {
  title: "GR",
  columns: { potency: "gr50", midpoint: "gec50", plateau: "gr_inf", effect: "gr_max", area: "gr_aoc" },
  floor: -1,
};
const CARDS_PER_PAGE = 12;
const MOST_ON_A_PAGE = 24;
/** @type {[string, (curve: Record<string, unknown>) => unknown][]} */
const REVIEW_FILTERS = [
  ["Doubtful, not reviewed", (curve) => curve.needs_review],
  ["Approved", (curve) => curve.review === "approved"],
  ["Rejected", (curve) => curve.review === "rejected"],
  ["Approval lapsed", (curve) => curve.review === "lapsed"],
];
const CLASSES = ["complete", "partial", "single_point", "bell", "biphasic", "inactive", "inconclusive"];

/** The strength of the effect first, then the potency. */
function sensitivityMetrics(name, kind, terms) {
  const { area, effect } = kind.columns;
  const heading = (column) => COLUMNS[name].find((c) => c.name === column)?.heading;
  const plain = (column, sign) => ({ heading: heading(column), value: (curve) => curve[column], sign });
  const logPotency = (curve) => (potencyText(curve, terms) ? Math.log10(potencyOrBound(curve, terms)) : null);
  const potency = { heading: `log10 ${terms.potency.toUpperCase()} or bound`, value: logPotency, sign: -1 };
  const size = (curve) => (curve.efficacy == null ? null : Math.abs(curve.efficacy));
  if (terms.potency === "ec50") return [{ heading: "Size of efficacy", value: size, sign: 1 }, potency];
  const others = [plain(effect, -1), plain("dss", 1)].filter((metric) => metric.heading);
  const strength = terms.showsEfficacy ? plain("dss", 1) : plain(area, area === "auc" ? -1 : 1);
  return [strength, potency, ...(terms.showsEfficacy ? [] : others)];
}

/** The endpoint first, and the fullest of several. */
function curveContexts(curves) {
  const groups = [...groupBy(curves, ["time_h", "readout", "component"]).values()];
  const weight = (group) => group.filter((curve) => curve.is_endpoint !== false && curve.fit !== "none").length;
  const opening = groups.reduce((best, group) => (weight(group) > weight(best) ? group : best));
  const nameOf = ([{ time_h, readout, component }]) =>
    [contextName({ time_h, readout }), component].filter(Boolean).join(" · ");
  const rest = groups.filter((group) => group !== opening).sort(([a], [b]) => a.time_h - b.time_h);
  return [opening, ...rest].map((group) => [nameOf(group), group]);
}

/** Gives a function that shows curves in their `terms`, ranked by their `metrics`. */
function curveGallery(holder, name, kind, all, onPick) {
  let curves, terms, metrics;
  const gallery = element("div", { class: "gallery" });
  const reported = (potency) => (curve) =>
    curve[`${potency}_or_bound`] ?? element("span", { class: "undefined", title: curve.reason }, "undefined");
  const cells = new Map([
    [kind.columns.potency, reported(kind.columns.potency)],
    ["ec50", reported("ec50")],
    ["flags", flagBadges],
  ]);
  const onPage = (rows) => gallery.replaceChildren(...rows.map((row) => curveCard(row, terms, () => onPick(row))));
  const table = new Table(holder, COLUMNS[name], { cells, pageRows: CARDS_PER_PAGE, onPage });
  table.toolbar.after(gallery);
  const highestFirst = (value) => (a, b) => (value(b) ?? -1e300) - (value(a) ?? -1e300);
  const by = ({ value, sign }) => highestFirst((curve) => (value(curve) == null ? null : sign * value(curve)));
  const isWeak = (curve) => (curve[`${terms.potency}_or_bound`] ?? ">")[0] === ">";
  const orders = [
    ["Strongest effect first", (a, b) => by(metrics[0])(a, b)],
    ["Worst fit first", highestFirst((curve) => curve.rmse)],
    ["Most potent first", (a, b) => Number(isWeak(a)) - Number(isWeak(b)) || by(metrics[1])(a, b)],
    ["By name", (a, b) => naturalOrder(a.treatment, b.treatment) || naturalOrder(lineName(a), lineName(b))],
  ];
  const filters = [
    ["All curves", () => true],
    ["With a flag", (curve) => curve.flags != null],
    ...REVIEW_FILTERS.filter(([, isShown]) => all.some(isShown)),
    ["With a curve", (curve) => !isFlat(curve)],
    ...CLASSES.filter((shape) => all.some((curve) => curve.curve_class === shape)).map((shape) => [
      `Class is ${shape.replace("_", " ")}`,
      (curve) => curve.curve_class === shape,
    ]),
    ["Not fitted", (curve) => curve.fit === "none"],
  ];
  const show = () => {
    const rows = curves.filter(filter()).sort(order());
    const column = (key) => [key, rows.map((curve) => curve[key])];
    table.forgetOrder();
    table.show(Object.fromEntries(Object.keys(curves[0]).map(column)));
  };
  const order = chooser(table.toolbar, "Order", orders, show);
  const filter = chooser(table.toolbar, "Show", filters, show);
  return (...chosen) => {
    [curves, terms, metrics] = chosen;
    show();
  };
}

async function loadCurves(name) {
  const columns = { ...(await load(name)), ...(await load(`${name}_wells`)) };
  return indices(columns).map((index) => Object.assign(rowAt(columns, index), { index }));
}

/** For a treatment's or gene's own page: the cards of its curves at the endpoint. */
async function cardsOf(treatments, name, kind) {
  if (!COLUMNS[name]) return null;
  const ends = (await loadCurves(name)).filter((curve) => curve.is_endpoint !== false);
  const parts = ends.length ? curveContexts(ends) : [];
  let room = MOST_ON_A_PAGE;
  return parts.flatMap(([context, curves]) => {
    const own = curves.filter((curve) => treatments.has(curve.treatment)).slice(0, room);
    if (!own.length) return [];
    room -= own.length;
    const terms = termsOf(curves, kind);
    const cards = own.map((curve) => curveCard(curve, terms));
    const heading = context.includes(terms.title) ? context : `${terms.title} · ${context}`;
    return [element("h3", {}, heading), element("div", { class: "gallery" }, cards)];
  });
}

/** Registers the section `title`, which draws the table `name`. */
export function curveSection(title, name, kind) {
  section(title, (node) => drawCurves(node, name, kind));
  subjectFigure(({ treatments }) => cardsOf(treatments, name, kind));
}

async function drawCurves(node, name, kind) {
  const all = await loadCurves(name);
  const [map, overlay] = [".sensitivity", ".overlay"].map((part) => node.querySelector(part));
  const context = chooser(node.querySelector(".context"), "Showing", curveContexts(all), showContext);
  const showGallery = curveGallery(node.querySelector(".curve-table"), name, kind, all, (row) => pick(all[row.index]));
  let drugs, drug, terms, metric;

  function pick(curve) {
    const select = overlay.querySelector("select");
    if (select) select.selectedIndex = drugs.findIndex((group) => group.includes(curve));
    overlay.scrollIntoView({ block: "nearest", behavior: "smooth" });
    return drawOverlay(node, drug(), terms, curve);
  }

  function showMap() {
    const nLines = groupBy(context(), ["cell_line", "split"]).size;
    // Where each drug has its own split, the map would be a diagonal.
    map.hidden = nLines < 2 || context().length < 0.05 * nLines * drugs.length;
    return map.hidden || drawSensitivity(node, context(), terms, metric(), pick);
  }

  async function showContext() {
    const [before, colour] = [drug?.()[0].treatment, metric?.().heading];
    terms = termsOf(context(), kind);
    const metrics = sensitivityMetrics(name, kind, terms);
    const colours = map.querySelector(".toolbar");
    colours.replaceChildren();
    metric = chooser(
      colours,
      "Colour by",
      metrics.map((m) => [m.heading, m]),
      showMap,
    );
    colours.querySelector("select").selectedIndex = Math.max(
      metrics.findIndex((m) => m.heading === colour),
      0,
    );
    drugs = [...groupBy(context(), ["treatment", "dose_unit"]).values()];
    drugs.sort(([a], [b]) => naturalOrder(a.treatment, b.treatment));
    const options = drugs.map((group) => [doseTitle(group[0].treatment, group[0].dose_unit), group]);
    const toolbar = overlay.querySelector(".toolbar");
    toolbar.replaceChildren();
    drug = chooser(toolbar, "Drug", options, () => drawOverlay(node, drug(), terms));
    const opening = drugs.findIndex((group) =>
      before ? group[0].treatment === before : group.some((curve) => !isFlat(curve)),
    );
    const select = toolbar.querySelector("select");
    if (select) select.selectedIndex = Math.max(opening, 0);
    showGallery(context(), terms, metrics);
    await Promise.all([showMap(), drawOverlay(node, drug(), terms)]);
  }
  await showContext();
}
