// Every screen: its progress, verdicts and results.

import { element } from "../../../report/assets/dom.js";
import { formatCount, formatNumber } from "../../../report/assets/text.js";
import { screenLink } from "./screen_links.js";

const FATES = {
  pass: "passed",
  warn: "warned",
  fail: "failed",
  analysed: "without a verdict",
  rejected: "rejected",
  waiting: "waiting",
  excluded: "excluded",
  expected: "to\u00a0come",
};
const TONES = { "up to date": "pass", "out of date": "warn", "not run yet": "info", archived: "info" };
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function progress(plates) {
  const fates = Object.keys(FATES).filter((fate) => plates[fate]);
  if (!fates.length) return element("span", { class: "muted" }, "No plates");
  const share = (fate) => element("i", { "data-fate": fate, style: `flex-grow: ${plates[fate]}` });
  return [
    element("div", { class: "progress" }, fates.map(share)),
    fates.map((fate) => `${formatCount(plates[fate])}\u00a0${FATES[fate]}`).join(" · "),
  ];
}

function row({ screen, based_on, standing, last_run, plates, z_prime, results }) {
  const line = ([label, text]) => element("div", {}, element("span", { class: "muted" }, `${label}: `), text);
  const note = (text) => element("div", { class: "muted" }, text);
  return element(
    "tr",
    {},
    element(
      "th",
      { scope: "row", class: "screen-name" },
      screenLink(screen, "", screen),
      based_on && note(`Re-analysis of ${based_on}`),
    ),
    element(
      "td",
      { class: "standing" },
      element("span", { class: `badge ${TONES[standing]}` }, standing),
      last_run && note(MOMENT.format(new Date(last_run))),
    ),
    element("td", { class: "plates" }, last_run && progress(plates)),
    element("td", { class: "number", "data-label": "Median Z′ " }, z_prime == null ? null : formatNumber(z_prime)),
    element("td", { class: "results" }, Object.entries(results).map(line)),
  );
}

export function screenTable(screens) {
  if (!screens.length) {
    const advice = "No screens yet. Put a screen's folder into the home's screens folder, or run one.";
    return [element("p", { class: "muted" }, advice)];
  }
  const heading = (text) => element("th", { scope: "col", class: text.endsWith("′") && "number" }, text);
  const headings = ["Screen", "Last run", "Plates", "Median Z′", "Results"].map(heading);
  return [
    element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, screens.map(row))),
  ];
}
