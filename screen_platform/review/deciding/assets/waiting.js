// The plates that wait for a person, as the screen's files are now.

import { element, find } from "../../../report/assets/dom.js";
import { addressOf } from "../../../report/assets/links.js";
import { counted } from "../../../report/assets/text.js";
import { notice, refusalNotice } from "../../assets/notices.js";
import { settling } from "../../assets/place.js";
import { ask, latestOnly, view } from "../../assets/server.js";
import { decideOnPlate, standingBadge } from "./plate_actions.js";

const AT_FIRST = 4;
const holder = document.getElementById("waiting-list");
let isWhole = false;

function item({ plate, standing, reason }) {
  const attributes = { class: "button", "aria-label": `Decide on ${plate}` };
  // The link also leads to its heat map, which only an analysed plate has.
  const opener =
    standing === "failed QC"
      ? element("a", { ...attributes, href: addressOf("plate", plate) }, "Decide")
      : element("button", { ...attributes, type: "button", onclick: () => decideOnPlate(plate) }, "Decide");
  const why = element("span", { class: "why" }, reason);
  return element("li", {}, element("strong", {}, plate), standingBadge(standing), why, opener);
}

function show({ plates, problems }) {
  const shown = isWhole || plates.length === AT_FIRST + 1 ? plates : plates.slice(0, AT_FIRST);
  const onclick = () => {
    isWhole = true;
    show({ plates, problems });
    find(holder, `li:nth-child(${AT_FIRST + 1}) .button`).focus();
  };
  const all = element("button", { type: "button", class: "button", onclick }, `Show all ${plates.length}`);
  const lead = plates.length
    ? `${counted(plates.length, "plate")} ${plates.length > 1 ? "wait" : "waits"} for a decision or a correction.`
    : "No plate waits for a decision.";
  holder.replaceChildren(
    view.closed ? notice("info", `Nothing can be decided here: ${view.closed}`) : "",
    ...problems.map((problem) => notice("fail", problem)),
    element("p", { class: "muted" }, lead),
    plates.length ? element("ul", { class: "waiting-plates" }, shown.map(item)) : "",
    shown.length < plates.length ? all : "",
  );
}

const refresh = latestOnly(async () => {
  try {
    const waiting = await ask(`${view.path}/waiting`);
    // Without results, this list is what the reader has seen.
    view.version ||= waiting.version;
    show(waiting);
  } catch (error) {
    holder.replaceChildren(refusalNotice(error));
  }
});

document.addEventListener("decisions-saved", refresh);
document.addEventListener("view-renewed", refresh);
settling.push(refresh());
