// What a decision would do, as deciding/effects.py tells it.

import { element } from "../../../report/assets/dom.js";
import { contextName, counted, formatCount, formatNumber, treatmentName } from "../../../report/assets/text.js";

const TONES = { pass: "pass", analysed: "pass", warn: "warn", waiting: "warn", fail: "fail", rejected: "fail" };
const badge = (word) => (word ? element("span", { class: `badge ${TONES[word] ?? "info"}` }, word) : "–");
const muted = (text) => element("span", { class: "muted" }, text);
const item = (...content) => element("li", {}, ...content);

/** One value if it stays, and else both. */
function change(before, after, format) {
  const [was, is] = [format(before), format(after)];
  const isSame = typeof was === "string" ? was === is : before === after;
  return element("span", { class: "change" }, isSame ? is : [was, " → ", element("strong", {}, is)]);
}

/** Names a row's cell line, readout and the like, but only by these keys. */
const contextBy = (keys) => (row) => muted(` ${contextName(Object.fromEntries(keys.map((key) => [key, row[key]])))} `);

const rest = ({ count, rows }) => count > rows.length && item(muted(`and ${formatCount(count - rows.length)} more`));

function part(name, heading, summary, items) {
  const list = element("ul", {}, items);
  return element(
    "div",
    { "data-effect": name },
    element("h3", {}, heading, " ", summary),
    list.children.length > 0 && list,
  );
}

const zPrime = (value) => value?.toFixed(2).replace("-", "−") ?? "undefined";
const cv = (value) => (value == null ? "undefined" : `${value.toFixed(1)}%`);

function platesPart({ statuses, plates }) {
  const differs = (key) => plates.rows.some((row) => row[key] !== plates.rows[0][key]);
  const context = contextBy(["cell_line", "time_h", "plate_split", "readout"].filter(differs));
  const status = ({ plate, before, after }) => item(element("b", {}, plate), " ", change(before, after, badge));
  function verdict(row) {
    // A plate that comes into the analysis has nothing to be compared with.
    const side = row.verdict_before ? "before" : "after";
    const compared = (name, format) => change(row[`${name}_${side}`], row[`${name}_after`], format);
    const figure = (label, name, format) => element("span", { class: "figure" }, muted(label), compared(name, format));
    return item(
      element("b", {}, row.plate),
      context(row),
      compared("verdict", badge),
      row.is_used_after && row.verdict_after === "fail" && " enters the results",
      element("div", {}, figure("Z′ ", "z_prime", zPrime), figure("CV ", "negative_cv_pct", cv)),
      row.verdict_after !== "pass" && element("div", { class: "muted" }, row.reasons_after),
    );
  }
  const items = [...statuses.map(status), ...plates.rows.filter((row) => row.verdict_after).map(verdict), rest(plates)];
  return part("plates", "Plates", !statuses.length && !plates.count && muted("no change"), items);
}

function hitsPart({ gained, lost, before, after, n_uncalled }, context) {
  const hit = (row) =>
    item(
      element("span", { class: `badge ${row.change === "gained" ? "pass" : "fail"}` }, row.change),
      ` ${treatmentName(row)}`,
      row.gene && muted(` ${row.gene}`),
      context(row),
      muted(`(${row.direction}; ${row.change === "gained" ? "was" : "now"} `),
      muted(`${(row.change === "gained" ? row.status_before : row.status_after) ?? "absent"})`),
    );
  const counts = `${formatCount(gained.count)} gained, ${formatCount(lost.count)} lost`;
  const summary = [change(before, after, formatCount), " ", muted(counts)];
  const uncalled = n_uncalled > 0 && item(`${counted(n_uncalled, "test")} would be left without a call.`);
  return part("hits", "Hits", summary, [
    uncalled,
    ...lost.rows.map(hit),
    rest(lost),
    ...gained.rows.map(hit),
    rest(gained),
  ]);
}

function potenciesPart(moved, context) {
  const curve = (row) => {
    const potency = (side) => {
      const [value, relation] = [row[`potency_${side}`], row[`relation_${side}`]];
      const sign = relation && relation !== "=" ? `${relation} ` : "";
      return value == null ? "none" : `${sign}${value < 1000 ? Number(value.toPrecision(3)) : formatNumber(value)}`;
    };
    const name = (row.lead_potency_after ?? row.lead_potency_before ?? "potency").toUpperCase();
    const classes = [row.curve_class_before, row.curve_class_after];
    return item(
      element("b", {}, row.treatment),
      context(row),
      element(
        "span",
        { class: "figure" },
        muted(`${name} `),
        change("before", "after", potency),
        ` ${row.dose_unit ?? ""}`,
      ),
      classes[0] !== classes[1] && change(classes[0], classes[1], (word) => word ?? "none"),
    );
  };
  const summary = muted(moved.count ? `${formatCount(moved.count)} moved` : "none moves by 5%");
  return part("potencies", "Potencies", summary, [...moved.rows.map(curve), rest(moved)]);
}

export function effectsView(effects) {
  const { hits, potencies, problems } = effects;
  const context = contextBy(effects.contexts);
  const gist = [
    hits && `${counted(hits.gained.count, "hit")} gained, ${formatCount(hits.lost.count)} lost`,
    potencies && `${formatCount(potencies.count)} of the potencies moved`,
  ].filter(Boolean);
  return [
    // On a narrow screen the parts stand below one another, mostly out of view.
    gist.length > 0 && element("p", { class: "gist" }, gist.join(" · ")),
    problems.length > 0 &&
      part(
        "problems",
        "New problems",
        null,
        problems.map((problem) => item(problem)),
      ),
    platesPart(effects),
    hits && hitsPart(hits, context),
    potencies && potenciesPart(potencies, context),
  ].filter(Boolean);
}
