// The page of one treatment or gene: all that the report's tables hold of it, and its wells.

import { hasBlock, indices, load, loadRows } from "./data.js";
import { element } from "./dom.js";
import { addressed, addressOf, TREATMENT_COLUMNS } from "./links.js";
import { contentsOf, withWells } from "./reads.js";
import { COLUMNS, Table } from "./table.js";
import { contextName } from "./text.js";

/**
 * @typedef {object} Subject
 * @property {string} kind treatment or gene.
 * @property {string} name
 * @property {Set<string>} treatments Itself, or a gene's reagents.
 */

/** @type {Record<string, string>} */
const TITLES = JSON.parse(document.getElementById("titles").textContent);
const LEADING = ["triage", "gene_scores", "hits"];
/** @type {((subject: Subject) => unknown)[]} */
const figures = [];
const has = (table, name) => COLUMNS[table].some((column) => column.name === name);
const tablesWith = (...names) => Object.keys(COLUMNS).filter((table) => names.some((name) => has(table, name)));
const genesIn = (cell) => (typeof cell === "string" ? [cell, ...cell.split("; ")] : []);

/**
 * Registers a drawing for the top of each page, such as a structure or curves.
 * @param {(subject: Subject) => unknown} draw Gives its nodes, or a promise of them.
 */
export function subjectFigure(draw) {
  figures.push(draw);
}

/** @returns {Promise<Subject>} */
async function subjectOf({ kind, name }) {
  const treatments = new Set(kind === "treatment" ? [name] : []);
  for (const table of kind === "gene" ? tablesWith("gene").filter((one) => has(one, "treatment")) : []) {
    const data = await load(table);
    for (const i of indices(data)) {
      if (genesIn(data.gene[i]).includes(name)) treatments.add(data.treatment[i]);
    }
  }
  return { kind, name, treatments };
}

/** A table of these rows, without the columns in which none of them has anything. */
function listing(title, columns, data, rows) {
  if (!rows.length) return null;
  const holder = element("div");
  const filled = columns.filter((column) => rows.some((i) => data[column.name][i] != null));
  const kept = new Set(rows);
  new Table(
    holder,
    filled.map((column) => ({ ...column, choices: null })),
  ).show(data, (i) => kept.has(i));
  return element("div", { "data-part": title }, element("h3", {}, title), holder);
}

async function rowsIn(table, { kind, name, treatments }) {
  const data = await load(table);
  const named = TREATMENT_COLUMNS.map((column) => data[column]).filter(Boolean);
  const isIts = (i) =>
    named.some((names) => treatments.has(names[i])) || (kind === "gene" && genesIn(data.gene?.[i]).includes(name));
  return listing(TITLES[table], COLUMNS[table], data, indices(data).filter(isIts));
}

/** Every well that holds it, from the blocks that the heat maps draw. */
async function wellsOf({ kind, name, treatments }) {
  if (!hasBlock("reads")) return [];
  const [reads, verdicts] = await Promise.all(["reads", "read_verdicts"].map(loadRows));
  const place = (row) => `${row.plate} ${contextName({ ...row, plate_split: null })}`;
  const verdictOf = new Map(verdicts.map((row) => [place(row), row.verdict]));
  const found = [];
  for (const read of reads) {
    const contents = await contentsOf(read);
    const names = [contents.drug ?? contents.treatment, contents.drug_2, contents.drug_3].filter(Boolean);
    const among = [...contents.treatment.keys()].filter(
      (i) =>
        names.some((column) => treatments.has(column[i])) ||
        (kind === "gene" && genesIn(contents.gene[i]).includes(name)),
    );
    if (among.length) found.push({ read: await withWells(read), among });
  }
  return found.flatMap(({ read, among }) => {
    return among.map((i) => ({
      plate: read.plate,
      well: read.well[i],
      holds: read.treatment[i],
      measured_in: contextName(read),
      bound: read.bound?.[i],
      value: read.value[i],
      fold: read.fold[i],
      effect_pct: read.effect_pct?.[i],
      verdict: verdictOf.get(place(read)),
      note: read.is_masked[i] ? `masked: ${read.remark[i]}` : read.remark[i],
    }));
  });
}

const WELL_COLUMNS = Object.entries({
  plate: "Plate",
  well: "Well",
  holds: "Holds",
  measured_in: "Measured in",
  bound: "Bound",
  value: "Value",
  fold: "Fold",
  effect_pct: "Effect (%)",
  verdict: "Plate QC",
  note: "Note",
}).map(([name, heading]) => {
  const isNumber = ["value", "fold", "effect_pct"].includes(name);
  return { name, heading, description: "", isNumber, isFigure: isNumber, isCount: false, isDetail: false };
});

/** Any decision on its plates, for a masked control changes every fold beside it. */
async function decisionsOn(plates) {
  if (!COLUMNS.decisions || !plates.size) return null;
  const data = await load("decisions");
  const rows = indices(data).filter((i) => data.plate?.[i] == null || plates.has(data.plate[i]));
  return listing("Decisions on its plates", COLUMNS.decisions, data, rows);
}

async function contentOf(address) {
  const subject = await subjectOf(address);
  const rank = (table) => (LEADING.includes(table) ? LEADING.indexOf(table) : LEADING.length);
  const tables = tablesWith(...TREATMENT_COLUMNS, "gene").sort((a, b) => rank(a) - rank(b));
  const wells = await wellsOf(subject);
  const byColumn = Object.fromEntries(WELL_COLUMNS.map(({ name }) => [name, wells.map((well) => well[name])]));
  const parts = [
    ...(await Promise.all(tables.map((table) => rowsIn(table, subject)))),
    listing("Wells", WELL_COLUMNS, byColumn, [...wells.keys()]),
    await decisionsOn(new Set(wells.map((well) => well.plate))),
  ].filter(Boolean);
  if (!parts.length) return [element("p", {}, `This report has no ${subject.kind} of that name.`)];
  const drawings = element("div", { class: "figures" }, await Promise.all(figures.map((draw) => draw(subject))));
  const notes = document.querySelectorAll(subject.kind === "gene" ? "main .left-out" : "#hits .left-out");
  return [drawings, ...parts, ...[...notes].map((note) => note.cloneNode(true))];
}

/** @type {HTMLDialogElement | null} */
let shown = null;

async function followAddress() {
  const address = addressed();
  shown?.remove();
  shown = null;
  if (!address) return;
  const close = element("button", { type: "button", onclick: () => page.close() }, "Close");
  const heading = element("h2", {}, address.name);
  const header = element("header", {}, element("p", { class: "kicker" }, address.kind), heading, close);
  const onclose = () => {
    history.pushState(null, "", location.href.split("#")[0]);
    page.remove();
  };
  const page = element("dialog", { id: "subject", onclose }, header);
  shown = page;
  document.body.append(page);
  page.showModal();
  page.append(...(await contentOf(address)));
  page.dataset.state = "drawn";
}

/** What a dot's label names: a treatment, with or without its dose, or else a gene. */
async function namedBy(lines) {
  const isWithDose = (line, name) => line.startsWith(name) && /^ (\d|\+ )/.test(line.slice(name.length));
  for (const kind of ["treatment", "gene"]) {
    for (const table of tablesWith(kind)) {
      const data = await load(table);
      const hasMore = (i) => kind === "treatment" && (data.dose?.[i] != null || data.treatment_2?.[i] != null);
      const isNamed = (name, i) =>
        name != null && lines.some((line) => line === name || (hasMore(i) && isWithDose(line, name)));
      // "Drug 2 10 uM" is Drug 2, and not Drug.
      const [name] = data[kind].filter(isNamed).sort((a, b) => b.length - a.length);
      if (name != null) return { kind, name };
    }
  }
  // The tables of a very large screen lack some treatments, but its plates have them all.
  for (const read of document.querySelector("#hits .left-out") ? await loadRows("reads") : []) {
    const { treatment, drug = treatment } = await contentsOf(read);
    const at = treatment.findIndex((label) => lines.includes(label));
    if (at >= 0) return { kind: "treatment", name: drug[at] };
  }
  return null;
}

async function followLabel(lines) {
  const named = await namedBy(lines);
  if (named) location.hash = addressOf(named.kind, named.name);
}

export function startSubjectPages() {
  addEventListener("hashchange", followAddress);
  addEventListener("dotclick", (event) => event instanceof CustomEvent && followLabel(event.detail));
  return followAddress();
}
