// Reloading for new results without losing the reader's place.

import { busyChecks, view } from "./server.js";

const KEY = `screen-platform place ${view.screen}`;
/** @type {Record<string, object>} */
const kept = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
sessionStorage.removeItem(KEY);
const keepers = new Map();

/** Gives what `keep` gave before the page reloaded itself, if it did. */
export function keptAcrossReload(name, keep) {
  keepers.set(name, keep);
  return kept[name];
}

const isTyping = () => document.activeElement.matches("textarea, input:not([type=checkbox], [type=range])");
export const isReaderBusy = () => isTyping() || busyChecks.some((isBusy) => isBusy());

export function reloadInPlace() {
  sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries([...keepers].map(([name, keep]) => [name, keep()]))));
  history.scrollRestoration = "manual";
  // A link that was followed earlier must not be followed again.
  if (!document.querySelector("dialog[open]")) history.replaceState(null, "", location.pathname);
  location.reload();
}

/** What is being fetched, and may yet fill a section and move what lies below it. */
export const settling = [];

const sections = () => [...document.querySelectorAll("main > section")];
const controlsOf = (node) => [...node.querySelectorAll("select, input[type=search]")];

const headersOf = (node) => [...node.querySelectorAll("th:has(button)")];

/** The first and the last row that a pager says are in view. */
const rangeOf = (pager) =>
  (pager.textContent.replaceAll(",", "").match(/(\d+)–(\d+)/) ?? [0, 1, 1]).slice(1).map(Number);

function placeNow() {
  const first = sections().find((node) => node.getBoundingClientRect().bottom > innerHeight / 3);
  const stateOf = (node) => ({
    values: controlsOf(node).map((control) => control.value),
    open: [...node.querySelectorAll("details")].map((details) => details.open),
    sorts: headersOf(node).map((header) => header.ariaSort),
    firstRows: [...node.querySelectorAll(".pager")].map((pager) => rangeOf(pager)[0]),
    plate: node.querySelector(".thumbnail[aria-pressed=true]")?.getAttribute("title"),
  });
  const drawn = sections().filter((node) => node.hasAttribute("data-state"));
  return {
    section: scrollY > 0 && first?.id,
    top: first?.getBoundingClientRect().top,
    states: Object.fromEntries(drawn.map((node) => [node.id, stateOf(node)])),
  };
}

/** Until what a changed control has set off is fetched and shown. */
async function settle() {
  const pause = () => new Promise((resume) => setTimeout(resume, 20));
  await pause();
  await Promise.allSettled(settling);
  await pause();
}

async function restore(node, { values, open, sorts, firstRows, plate }) {
  for (const [i, details] of node.querySelectorAll("details").entries()) details.open = open[i] ?? details.open;
  for (const [i, value] of values.entries()) {
    const control = controlsOf(node)[i];
    const isOffered = control instanceof HTMLInputElement || [...(control ?? [])].some((o) => o.textContent === value);
    if (isOffered && control.value !== value) {
      control.value = value;
      for (const name of ["input", "change"]) control.dispatchEvent(new Event(name, { bubbles: true }));
      await settle();
    }
  }
  for (const [i, header] of headersOf(node).entries()) {
    for (let n = 0; n < 2 && sorts[i] && header.ariaSort !== sorts[i]; n++) header.querySelector("button").click();
  }
  for (const [i, pager] of node.querySelectorAll(".pager").entries()) {
    const [, pageRows] = rangeOf(pager);
    for (let first = 1; first + pageRows <= firstRows[i]; first += pageRows) pager.lastElementChild.click();
  }
  if (plate) node.querySelector(`.thumbnail[title="${CSS.escape(plate)}"]`)?.dispatchEvent(new Event("click"));
}

/** @param {(node: Element) => Promise<unknown>} draw */
export async function returnToPlace(draw) {
  const place = keptAcrossReload("page", placeNow);
  if (!place) return;
  const target = document.getElementById(place.section);
  const scrollBack = () => target && scrollBy(0, target.getBoundingClientRect().top - place.top);
  const reader = new AbortController();
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => reader.abort(), { once: true });
  scrollBack();
  for (const node of sections().sort((a, b) => Number(b === target) - Number(a === target))) {
    if (node.id in place.states) {
      await draw(node);
      await restore(node, place.states[node.id]);
      if (!reader.signal.aborted) scrollBack();
    }
  }
  await Promise.allSettled(settling);
  if (!reader.signal.aborted) scrollBack();
  history.scrollRestoration = "auto";
  document.body.dataset.place = "restored";
}
