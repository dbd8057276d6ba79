// Drawing sections when they are needed.

import { element, find } from "./dom.js";
import { addressedPlate } from "./links.js";
import { startSubjectPages } from "./subject.js";
import { showTable } from "./table.js";

const drawers = new Map();

/**
 * Registers what draws a section, besides its `data-table` elements.
 * @param {string} name
 * @param {(node: HTMLElement) => unknown} draw
 */
export function section(name, draw) {
  drawers.set(name, draw);
}

const plateOpeners = new Map();

/**
 * Registers what shows a plate in this section, for a link such as #plate=P1&in=dna_gates.
 * @param {HTMLElement} node
 * @param {(plate: string) => unknown} open
 */
export function opensPlates(node, open) {
  plateOpeners.set(node, open);
}

const finishers = [];

/** Registers what draws the parts of a section that wait until they are in view. */
export function beforePrinting(finish) {
  finishers.push(finish);
}

async function followLink() {
  const [address, hash] = [addressedPlate(), location.hash];
  const node = document.getElementById(address?.section ?? location.hash.slice(1));
  if (!node?.matches("main > section")) return;
  node.scrollIntoView();
  await drawSection(node);
  if (address) await plateOpeners.get(node)?.(address.plate);
  // A section above that is still being drawn would push this one out of view.
  await Promise.all(drawings.values());
  if (location.hash === hash) node.scrollIntoView();
}

/** What sticks to the top of the window would cover the target of a link, or the focus. */
function keepClearOfBars() {
  const banner = document.querySelector(".outdated");
  const measure = () => document.documentElement.style.setProperty("--banner", `${banner.clientHeight}px`);
  if (banner) new ResizeObserver(measure).observe(banner);
}

const drawings = new Map();
let lastActive = 0;

/** Whether sections out of view are drawn in idle moments. */
export const drawing = { isAhead: true };

/** Draws a section once; the promise is kept when it is drawn. */
export function drawSection(node) {
  if (!drawings.has(node)) drawings.set(node, drawOnce(node));
  return drawings.get(node);
}

async function drawOnce(node) {
  try {
    const holders = [...node.querySelectorAll("[data-table]")];
    await Promise.all(holders.map((holder) => showTable(holder, holder.dataset.table)));
    await drawers.get(node.id)?.(node);
    // Keys can scroll a wide table only if it, or something in it, takes the focus.
    for (const wide of node.querySelectorAll(".scroller:not(:has(button, a))")) wide.tabIndex = 0;
    node.dataset.state = "drawn";
  } catch (error) {
    node.dataset.state = "failed";
    const advice = "This section could not be drawn. Use a current browser, or the workbook.";
    node.append(element("p", { class: "verdict fail" }, advice));
    console.error(error);
  }
}

const [ABOVE, BELOW] = [80, 100];

/** From the top down, since a section that is drawn may push the next out of view. */
async function drawInView(sections) {
  for (const node of sections) {
    const { top, bottom } = node.getBoundingClientRect();
    if (bottom >= ABOVE && top <= innerHeight + BELOW) await drawSection(node);
  }
}

/** Draws what is near the window at once, and the rest in idle moments, ready for printing. */
async function start() {
  const sections = [...document.querySelectorAll("main > section")];
  const margin = { rootMargin: `-${ABOVE}px 0px ${BELOW}px` };
  const nearby = new IntersectionObserver(() => drawInView(sections), margin);
  startSubjectPages();
  keepClearOfBars();
  addEventListener("hashchange", followLink);
  // A second click on a link changes no address.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.href === location.href) followLink();
  });
  await Promise.all(sections.slice(0, 2).map(drawSection));
  await followLink();
  for (const node of sections) nearby.observe(node);
  const noteActivity = () => {
    lastActive = performance.now();
  };
  for (const name of ["scroll", "keydown", "pointerdown"]) addEventListener(name, noteActivity, true);
  noteActivity();
  followScrolling(sections);
  preparePrinting(sections);
  for (const node of drawing.isAhead ? sections : []) {
    if (!drawings.has(node)) await readerPauses();
    await drawSection(node);
  }
}

/** A large figure blocks the page while it is drawn, so what the reader is doing goes first. */
async function readerPauses() {
  do {
    await Promise.all(drawings.values());
    await new Promise((resume) => setTimeout(resume, 200));
  } while (performance.now() - lastActive < 1500);
}

function followScrolling(sections) {
  const menu = document.querySelector(".frame > nav");
  const mark = () => {
    const current = sections.findLast((node) => node.getBoundingClientRect().top < innerHeight / 3) ?? sections[0];
    const link = find(menu, `a[href="#${current.id}"]`);
    if (link.classList.contains("current")) return;
    menu.querySelector(".current")?.classList.remove("current");
    link.classList.add("current");
    menu.scrollTo(link.offsetLeft - menu.clientWidth / 3, link.offsetTop - menu.clientHeight / 2);
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

function preparePrinting(sections) {
  document.getElementById("print").addEventListener("click", async () => {
    await Promise.all(sections.map(drawSection));
    for (const finish of finishers) await finish();
    print();
  });
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details")].filter((node) => !node.open);
    for (const node of folded) node.open = true;
  });
  addEventListener("afterprint", () => {
    for (const node of folded) node.open = false;
  });
}

// After the scripts that are joined behind this one, where the sections register.
queueMicrotask(start);
