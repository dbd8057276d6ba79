// The front page, kept up to date.

import { drawDrift } from "../../../delivery/across/sections/drift_plots.js";
import { element, find } from "../../../report/assets/dom.js";
import { formatCount } from "../../../report/assets/text.js";
import { ask } from "../../assets/server.js";
import { startSearch } from "./facility_search.js";
import { screenTable } from "./screen_table.js";
import { taskCards } from "./task_cards.js";

const POLL_MS = 2000;
const AT_FIRST = 20;
const part = (selector) => find(document.body, selector);
const total = (numbers) => numbers.reduce((sum, n) => sum + (n ?? 0), 0);

function tiles(screens) {
  // A second analysis has the plates of its first.
  const first = screens.filter(({ based_on }) => !screens.some(({ screen }) => screen === based_on));
  const plates = (...fates) => total(first.flatMap((screen) => fates.map((fate) => screen.plates[fate])));
  const waiting = screens.filter(({ tasks }) => tasks.length).length;
  const tile = (label, n, tone = null) =>
    element("div", {}, element("dt", {}, label), element("dd", { class: n ? tone : null }, formatCount(n)));
  return [
    tile("Screens", screens.length),
    tile("Need a person", waiting, "warn"),
    tile("Plates analysed", plates("pass", "warn", "fail", "analysed")),
    tile("Failed QC", plates("fail"), "fail"),
    tile("Plates to come", plates("expected")),
  ];
}

const lengthened = new Set();

/** Draws the first items of a long list, and a button for the rest. */
function showList(holder, items, draw) {
  const isCut = items.length > AT_FIRST && !lengthened.has(holder);
  const showAll = () => {
    lengthened.add(holder);
    showList(holder, items, draw);
    holder.querySelectorAll(".screen-name a")[AT_FIRST]?.focus();
  };
  const more = element(
    "button",
    { type: "button", class: "button more", onclick: showAll },
    `Show all ${items.length}`,
  );
  holder.replaceChildren(...draw(isCut ? items.slice(0, AT_FIRST) : items), ...(isCut ? [more] : []));
}

function showScreens({ screens, unreadable }) {
  const focused = document.activeElement.closest(".tasks, .screens");
  const href = document.activeElement.getAttribute("href");
  const waiting = screens.filter(({ tasks }) => tasks.length);
  part("#totals").replaceChildren(...tiles(screens));
  part("#waiting").hidden = !waiting.length;
  showList(part(".tasks"), waiting, taskCards);
  showList(part(".screens"), screens, screenTable);
  part(".screens").append(
    ...unreadable.map(({ screen, why }) => element("p", { class: "verdict fail" }, `${screen}: ${why}`)),
  );
  const links = [...(focused?.querySelectorAll("a") ?? [])];
  links.find((link) => link.getAttribute("href") === href)?.focus({ preventScroll: true });
}

async function showDrift(rows) {
  const node = part("#drift");
  node.hidden = !rows.length;
  const chosen = node.querySelector("select")?.value;
  find(node, ".toolbar").replaceChildren();
  if (rows.length) await drawDrift(node, rows);
  const select = node.querySelector("select");
  if (select && select.value !== chosen && [...select.options].some(({ value }) => value === chosen)) {
    select.value = chosen;
    select.dispatchEvent(new Event("change"));
  }
}

async function follow() {
  const searchAgain = startSearch(part("#query"), part("#found"));
  let edition = "";
  for (;;) {
    try {
      const isUnseen = document.hidden && edition;
      const overview = isUnseen ? null : await ask(`overview?known=${edition}`);
      part("#trouble").replaceChildren();
      if (overview) {
        if (edition) searchAgain();
        edition = overview.edition;
        showScreens(overview);
        await showDrift(overview.drift);
      }
    } catch (error) {
      const text = `${error instanceof Error ? error.message : error} What is shown may be out of date.`;
      if (part("#trouble").textContent !== text) {
        part("#trouble").replaceChildren(element("p", { class: "verdict fail" }, text));
      }
    }
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}

follow();
