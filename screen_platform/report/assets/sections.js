// Drawing sections when they are needed.

import { element } from "./dom.js";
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
  await Promise.all(sections.slice(0, 2).map(drawSection));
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
  const mark = () => {
    const current = sections.findLast((node) => node.getBoundingClientRect().top < innerHeight / 3);
    for (const link of document.querySelector("nav").querySelectorAll("a")) {
      link.classList.toggle("current", link.hash === `#${(current ?? sections[0]).id}`);
    }
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

function preparePrinting(sections) {
  document.getElementById("print").addEventListener("click", async () => {
    await Promise.all(sections.map(drawSection));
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
