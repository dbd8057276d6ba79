// One curve, large, with points that can be left out and put back.

import { termsOf } from "../../../features/dose_response/sections/curve_terms.js";
import { doseTitle, fitAt, fittedLine, isFlat, tickText } from "../../../report/assets/curve_cards.js";
import { svgElement } from "../../../report/assets/dom.js";
import { extent } from "../../../report/assets/plots.js";
import { formatDose, formatNumber } from "../../../report/assets/text.js";

const MARGIN = { left: 54, right: 18, top: 10, bottom: 42 };
const REACH = 22;
const APART = 10;
const MARKS = {
  value: "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0 -9 0",
  bound: "m0 -6.5l6.5 6.5l-6.5 6.5l-6.5 -6.5z",
  failed: "m-4 -4l8 8m0 -8l-8 8",
};
const STATES = { outlier: "set aside as an outlier", "left out": "left out", failed: "on a plate that failed QC" };
const GROWTH = { title: "GR", columns: { potency: "gr50" }, floor: -1 };
const COUNTS = { title: "Relative count", columns: { potency: "ic50" }, floor: 0 };

/** The potency that leads, the axis and its levels, as the report has them. */
export function termsOfView({ fit, points }) {
  return termsOf([{ ...fit, responses: points.map((point) => point.value) }], "gr50" in fit ? GROWTH : COUNTS);
}

/** Powers of ten, as many as there is room for; the ends of a narrow range. */
function doseTicks(first, last, width) {
  const [low, high] = [Math.ceil(Math.log10(first) - 1e-9), Math.floor(Math.log10(last) + 1e-9)];
  if (high <= low) return [...new Set([first, last])];
  const step = Math.ceil((56 * (high - low)) / width);
  return Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, i) => 10 ** (high - i * step));
}

/** Replicates that would cover each other step aside, so that each can be clicked; but never near another dose. */
function placed(points, x, y) {
  const places = points.map((point) => ({ point, x: x(point.dose), y: y(point.value) }));
  const columns = [...new Set(places.map((place) => place.x))];
  const room = 0.45 * Math.min(100, ...columns.slice(1).map((column, i) => column - columns[i]));
  const clusters = [];
  for (const place of places) {
    const last = clusters.at(-1)?.at(-1);
    if (last?.x === place.x && place.y - last.y < APART / 2) clusters.at(-1).push(place);
    else clusters.push([place]);
  }
  for (const cluster of clusters.filter(({ length }) => length > 1)) {
    const step = Math.min(APART, room / (cluster.length - 1));
    for (const [i, place] of cluster.entries()) place.x += step * (i - (cluster.length - 1) / 2);
  }
  return places;
}

function pointMark({ point, x, y }, terms) {
  const label = [
    `${point.name}: ${terms.title} ${formatNumber(point.value)}`,
    point.isBound && "beyond the instrument's range",
    STATES[point.state],
  ].filter(Boolean);
  const shape = MARKS[point.state] ?? (point.isBound ? MARKS.bound : MARKS.value);
  return svgElement(
    "g",
    {
      class: `point ${point.state.replace("left out", "omitted")}`,
      role: "checkbox",
      tabindex: "-1",
      "aria-checked": `${point.state === "fitted"}`,
      "aria-disabled": point.state === "failed" && "true",
      "data-name": point.name,
    },
    svgElement("title", {}, label.join(", ")),
    svgElement("circle", { class: "halo", cx: x, cy: y, r: 9 }),
    svgElement("path", { class: "mark", d: `M${x} ${y}${shape}` }),
  );
}

/** Draws `shown`, over the fit that is `saved` if that is another. A click near a point calls `onPoint`. */
export function drawCanvas(holder, shown, saved, onPoint) {
  const focused = holder.querySelector(".point:focus")?.dataset.name;
  const [width, height] = [holder.clientWidth, holder.clientHeight];
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const terms = termsOfView(saved);
  const [first, last] = shown.points.length ? extent(shown.points.map((point) => point.dose)) : [1, 1];
  const levels = [saved, shown].flatMap(({ fit }) => fittedLine(fit).map(([, level]) => level));
  const [low, high] = extent([...terms.range, ...shown.points.map((point) => point.value), ...levels]);
  const share = (dose) => (first === last ? 0.5 : Math.log(dose / first) / Math.log(last / first));
  const x = (dose) => left + 16 + (right - left - 32) * Math.min(Math.max(share(dose), 0), 1);
  const y = (value) => bottom - 12 - ((bottom - top - 24) * (value - low)) / (high - low || 1);
  const line = (name, x1, y1, x2, y2) => svgElement("line", { class: name, x1, y1, x2, y2 });
  const text = (words, at, anchor = "middle") => svgElement("text", { ...at, "text-anchor": anchor }, words);

  function fitted({ fit }, name) {
    const [potency, lower, upper] = ["", "_low", "_high"].map((part) => fit[terms.potency + part]);
    const points = fittedLine(fit, 96).map(([dose, level]) => `${x(dose)},${y(level)}`);
    return svgElement(
      "g",
      { class: name },
      svgElement("polyline", { class: isFlat(fit) && "flat", points: points.join(" ") }),
      potency != null && line("potency", x(potency), y(fitAt(fit, potency)), x(potency), bottom),
      potency != null && !name && line("interval", x(lower ?? first), bottom, x(upper ?? last), bottom),
    );
  }

  const axes = [
    terms.levels.flatMap((level) => [
      line("grid", left, y(level), right, y(level)),
      text(tickText(level), { x: left - 6, y: y(level), dy: 4 }, "end"),
    ]),
    doseTicks(first, last, right - left).flatMap((dose) => [
      line("grid", x(dose), top, x(dose), bottom),
      text(formatDose(dose), { x: x(dose), y: bottom + 17 }),
    ]),
    text(doseTitle("Dose", shown.fit.dose_unit), { x: (left + right) / 2, y: height - 5 }),
    text(terms.title, { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }),
  ];
  const places = placed(shown.points, x, y);
  const marks = places.map((place) => pointMark(place, terms));
  const onclick = (event) => {
    const frame = event.currentTarget.getBoundingClientRect();
    const away = places.map((at) => Math.hypot(frame.left + at.x - event.clientX, frame.top + at.y - event.clientY));
    const nearest = away.indexOf(Math.min(...away));
    if (away[nearest] < REACH) onPoint(places[nearest].point.name);
  };
  holder.replaceChildren(
    svgElement(
      "svg",
      { width, height, role: "group", "aria-label": "Points of the curve. The checked ones are in the fit.", onclick },
      svgElement("g", { "aria-hidden": "true" }, axes),
      shown !== saved && fitted(saved, "as-saved"),
      fitted(shown, shown.fit.review === "rejected" && "is-rejected"),
      marks,
    ),
  );
  const again = marks.find((mark) => mark.dataset.name === focused);
  (again ?? marks[0])?.setAttribute("tabindex", "0");
  again?.focus({ preventScroll: true });
}

/** Moves the focus along the points, from low doses to high. */
export function focusPoint(holder, step) {
  const marks = [...holder.querySelectorAll(".point")];
  const at = marks.indexOf(document.activeElement);
  const next = marks.at(at < 0 ? Math.min(step, 0) : (at + step) % marks.length);
  for (const mark of marks) mark.setAttribute("tabindex", mark === next ? "0" : "-1");
  next?.focus({ preventScroll: true });
}
