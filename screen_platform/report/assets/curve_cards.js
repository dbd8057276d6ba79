// One dose-response curve: its shape, its labels, and a small drawing of it.

import { element, svgElement } from "./dom.js";
import { addressOf } from "./links.js";
import { extent } from "./plots.js";
import { structureOf } from "./structures.js";
import { badge } from "./table.js";

export const shortNumber = (value) => `${Number(value.toPrecision(3))}`;
export const unitText = (unit) => (unit === "uM" ? "µM" : (unit ?? ""));
export const doseTitle = (name, unit) => (unit == null ? name : `${name} (${unitText(unit)})`);
export const lineName = (row) => [row.cell_line, row.split].filter((part) => part != null).join(" · ");

// The wells that are no plain value: their class, their outline on a card and Plotly's symbol.
export const WELL_MARKS = {
  "<": { name: "bound", path: "m-3 -2h6l-3 5z", symbol: "triangle-down-open" },
  ">": { name: "bound", path: "m-3 2h6l-3 -5z", symbol: "triangle-up-open" },
  failed: { name: "failed", path: "m-2 -2l4 4m0 -4l-4 4", symbol: "x-thin-open" },
  aside: { name: "outlier aside", path: null, symbol: "circle-open" },
  "left out": { name: "omitted", path: null, symbol: "circle-open-dot" },
};

const REVIEWS = { approved: ["approved", "pass"], rejected: ["rejected", "fail"], lapsed: ["approval lapsed", "warn"] };

/** Nothing for a curve that nobody has reviewed. */
export function reviewBadge({ review, reviewed_by, reviewed_at, review_reason }) {
  const signature = [reviewed_by, reviewed_at?.slice(0, 10), review_reason].filter(Boolean).join(" · ");
  return review ? badge(REVIEWS[review][0], REVIEWS[review][1], signature || null) : null;
}

export function flagBadges(row) {
  const names = row.flags?.split("; ") ?? [];
  return element(
    "span",
    { class: "flags" },
    names.map((name) => badge(name.replaceAll("_", " "), "warn")),
  );
}

export const isFlat = (curve) => curve.fit_midpoint == null;

export function fitAt(curve, dose) {
  if (isFlat(curve)) return curve.mean_response;
  const phase = (height, midpoint, slope) => (midpoint == null ? 0 : height / (1 + (midpoint / dose) ** slope));
  return (
    curve.fit_baseline +
    phase(curve.fit_plateau - curve.fit_baseline, curve.fit_midpoint, curve.fit_slope) +
    phase(curve.fit_height_2, curve.fit_midpoint_2, curve.fit_slope_2)
  );
}

/** The index of the outlying well: of those at its dose, the farthest from the fit. */
function outlierOf(curve) {
  const miss = (i) => Math.abs(curve.responses[i] - fitAt(curve, curve.doses[i]));
  const suspects = [...curve.doses.keys()].filter(
    (i) => !["failed", "left out"].includes(curve.marks[i]) && Math.abs(curve.doses[i] / curve.outlier_dose - 1) < 1e-4,
  );
  return suspects.sort((i, j) => miss(j) - miss(i))[0];
}

/** Points along the fit, over the tested doses; none without a fit. */
export function fittedLine(curve, steps = 48) {
  if (curve.fit === "none") return [];
  return Array.from({ length: steps + 1 }, (_, step) => {
    const dose = curve.dose_min * (curve.dose_max / curve.dose_min) ** (step / steps);
    return [dose, fitAt(curve, dose)];
  });
}

/** Such as `EC50 0.12 µM`; nothing without a potency or a bound. */
export function potencyText(curve, { potency }) {
  const reported = curve[`${potency}_or_bound`];
  return reported ? `${potency.toUpperCase()} ${reported}` : null;
}

function intervalText(curve, { potency }) {
  const limits = [curve[`${potency}_low`], curve[`${potency}_high`]];
  if (limits.every((limit) => limit == null)) return null;
  return `(${limits.map((limit) => (limit == null ? "open" : shortNumber(limit))).join(" to ")})`;
}

export const tickText = (value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }).replace("-", "−");

/** `terms` has the `potency`, the `range` that every drawing spans, and its marked `levels`. */
function curveDrawing(curve, terms) {
  const [left, right, top, bottom] = [36, 212, 6, 112];
  const span = terms.range[1] - terms.range[0];
  const line = fittedLine(curve);
  const [low, high] = extent([
    terms.range[0] - 0.05 * span,
    terms.range[1] + 0.15 * span,
    ...curve.responses,
    ...line.map(([, value]) => value),
  ]);
  const [first, last] = curve.doses.length ? extent(curve.doses) : [];
  const share = (dose) => (first === last ? 0.5 : Math.log(dose / first) / Math.log(last / first));
  const x = (dose) => (left + 6 + (right - left - 12) * Math.min(Math.max(share(dose), 0), 1)).toFixed(1);
  const y = (value) => (bottom - ((bottom - top) * (value - low)) / (high - low)).toFixed(1);
  const label = (text, at) => svgElement("text", at, text);
  const levels = terms.levels.flatMap((value) => [
    svgElement("line", { class: "level", x1: left, x2: right, y1: y(value), y2: y(value) }),
    label(tickText(value), { x: left - 4, y: y(value), dy: 3, "text-anchor": "end" }),
  ]);
  const outlier = curve.marks.includes("aside") ? null : outlierOf(curve);
  const wells = curve.doses.map((dose, i) => {
    const [cx, cy, mark] = [x(dose), y(curve.responses[i]), WELL_MARKS[curve.marks[i]]];
    return mark?.path
      ? svgElement("path", { class: mark.name, d: `M${cx} ${cy}${mark.path}` })
      : svgElement("circle", { class: mark?.name ?? (i === outlier && "outlier"), cx, cy, r: 2.4 });
  });
  const [potency, lower, upper] = ["", "_low", "_high"].map((part) => curve[terms.potency + part]);
  const marker = potency != null && [
    svgElement("line", { class: "potency", x1: x(potency), x2: x(potency), y1: y(fitAt(curve, potency)), y2: bottom }),
    svgElement("line", { class: "interval", x1: x(lower ?? first), x2: x(upper ?? last), y1: bottom, y2: bottom }),
  ];
  const ends = first != null && [
    label(shortNumber(first), { x: left, y: 126 }),
    label(`${shortNumber(last)} ${unitText(curve.dose_unit)}`, { x: right, y: 126, "text-anchor": "end" }),
  ];
  const points = line.map(([dose, value]) => `${x(dose)},${y(value)}`).join(" ");
  return svgElement(
    "svg",
    {
      viewBox: "0 0 218 130",
      role: "img",
      "aria-label": `${terms.title} against dose of ${curve.treatment} ${lineName(curve)}`.trim(),
    },
    levels,
    marker,
    svgElement("polyline", { class: isFlat(curve) || curve.review === "rejected" ? "flat" : "sigmoid", points }),
    wells,
    ends,
  );
}

/** Its name leads to the treatment's page. With `onclick`, its drawing is a button. */
export function curveCard(curve, terms, onclick = null) {
  const interval = intervalText(curve, terms);
  const unit = curve.efficacy_scale === "percent of positive" ? "%" : "";
  const efficacy = terms.showsEfficacy && curve.efficacy != null && `efficacy ${shortNumber(curve.efficacy)}${unit}`;
  const shape = curve.curve_class?.replace("_", " ") ?? curve.fit;
  const fit = curve.fit === "none" || (curve.status ?? "ok") !== "ok" ? [curve.reason] : [shape, efficacy];
  const link = {
    class: "subject",
    href: addressOf("treatment", curve.treatment),
    onclick: (event) => event.stopPropagation(),
  };
  const drawing = curveDrawing(curve, terms);
  return element(
    "div",
    { class: "curve-card", onclick: onclick ?? (() => {}) },
    element("strong", {}, element("a", link, curve.treatment)),
    element("span", { class: "muted" }, lineName(curve)),
    onclick ? element("button", { type: "button" }, drawing) : drawing,
    element("span", {}, potencyText(curve, terms), interval && [" ", element("span", { class: "limits" }, interval)]),
    element("span", {}, fit.filter(Boolean).join(" · ")),
    curve.review === "approved" && element("span", { class: "flags" }, reviewBadge(curve)),
    flagBadges(curve),
    structureOf(curve.treatment),
  );
}
