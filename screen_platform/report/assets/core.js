// Data blocks, safe DOM building, and drawing sections when they are needed.

/** Strings become text nodes, so users' text can never be markup. */
function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child != null && child !== false) node.append(child);
  return node;
}

const blocks = new Map();

/** A block's columns, as arrays by name. */
function load(name) {
  if (!blocks.has(name)) blocks.set(name, unpack(document.getElementById(`block-${name}`)));
  return blocks.get(name);
}

async function unpack(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const parts = (await new Response(stream).text()).trimEnd().split("\n").map((p) => JSON.parse(p));
  const column = (name) => [name, [].concat(...parts.map((part) => part[name]))];
  return Object.fromEntries(Object.keys(parts[0]).map(column));
}

const indices = (columns) => [...Object.values(columns)[0].keys()];
const rowAt = (columns, i) => Object.fromEntries(Object.entries(columns).map(([k, v]) => [k, v[i]]));

/** A small block as one object per row. */
async function loadRows(name) {
  const columns = await load(name);
  return indices(columns).map((i) => rowAt(columns, i));
}

/** The rows that agree in `keys`, in order of first appearance. */
function groupBy(rows, keys) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row, keys);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

const keyOf = (row, keys) => JSON.stringify(keys.map((key) => row[key]));
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const formatCount = new Intl.NumberFormat("en").format;
const counted = (n, noun) => `${formatCount(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Three decimals around 1, and never so few that a small number reads as 0. */
function formatNumber(value) {
  if (value == null) return "undefined";
  const size = Math.abs(value);
  let text;
  if (size >= 1e12 || (size > 0 && size < 0.001)) text = value.toExponential(2);
  else if (size >= 1000) text = formatCount(Math.round(value));
  else text = value.toFixed(size >= 100 ? 1 : size >= 10 ? 2 : 3);
  return text.replace("-", "−");
}

/** Such as "HeLa · 72 h · cell_count". */
function contextName(row) {
  const time = row.time_h == null ? null : `${row.time_h} h`;
  const parts = [row.cell_line, time, row.split, row.plate_split, row.readout, row.score_group];
  return parts.filter((part) => part != null).join(" · ");
}

/** Such as "Nutlin 10 uM + Cisplatin 1 uM". */
function treatmentName(row) {
  const drug = (n) => ["treatment", "dose", "dose_unit"].map((key) => row[key + n]).filter((part) => part != null).join(" ");
  return ["", "_2", "_3"].map(drug).filter(Boolean).join(" + ");
}

const drawers = new Map();

/** Registers what draws a section, besides its `data-table` elements. */
function section(name, draw) {
  drawers.set(name, draw);
}

const drawings = new Map();
let lastActive = 0;

function drawSection(node) {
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
  await Promise.all(sections.slice(0, 2).map(drawSection));
  sections.forEach((node) => nearby.observe(node));
  const noteActivity = () => (lastActive = performance.now());
  for (const name of ["scroll", "keydown", "pointerdown"]) addEventListener(name, noteActivity, true);
  noteActivity();
  followScrolling(sections);
  preparePrinting(sections);
  for (const node of sections) {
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
    for (const link of document.querySelectorAll("nav a")) {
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
    folded = [...document.querySelectorAll("details:not([open])")];
    folded.forEach((node) => (node.open = true));
  });
  addEventListener("afterprint", () => folded.forEach((node) => (node.open = false)));
}

// After the rest of the module, where the sections register.
queueMicrotask(start);
