// A searchable, sortable, paged table over a block of columns.

import { chooser } from "./choosers.js";
import { hasBlock, indices, load, rowAt } from "./data.js";
import { element, fill } from "./dom.js";
import { linked } from "./links.js";
import { matching } from "./search.js";
import { structureBeside } from "./structures.js";
import { counted, formatCount, formatDose, formatNumber, naturalOrder, readoutLabel } from "./text.js";

/**
 * @typedef {object} Column As `table` in section.py describes it.
 * @property {string} name
 * @property {string} heading
 * @property {string} description
 * @property {boolean} isNumber
 * @property {boolean} isFigure
 * @property {boolean} isCount
 * @property {boolean} isDetail
 * @property {unknown[] | null} [choices] The values that a filter offers.
 */

/** @type {Record<string, Column[]>} */
export const COLUMNS = JSON.parse(document.getElementById("columns").textContent);
const PAGE_ROWS = 15;
const TONES = new Map(
  Object.entries({
    pass: ["pass", "excellent", "good", "analysed"],
    warn: ["warn", "warning", "acceptable", "high", "waiting", "expected"],
    fail: ["fail", "error", "unacceptable", "rejected"],
    unknown: ["not tested", "not scored", "revoked"],
  }).flatMap(([tone, words]) => words.map((word) => [word, tone])),
);
const GRADED = new Set([
  ...["verdict", "verdict_before", "verdict_after", "qc_verdict"],
  ...["status", "severity", "cv_grade", "z_prime_grade"],
]);
const SENTENCES = new Set(["note", "reason", "reasons", "message", "flags", "lists"]);

const DOSE = /(^|_)dose(_[23])?(_min|_max)?$/;

export const badge = (text, tone = TONES.get(text) ?? "", title = null) =>
  element("span", { class: `badge ${tone}`, title }, text);

/**
 * A table's `cells` for figures that apply to some rows only: a dash in the others, not "undefined".
 * @param {string[]} names
 */
export const optionalFigures = (names) =>
  new Map(names.map((name) => [name, (row) => (row[name] == null ? "–" : formatNumber(row[name]))]));

export async function showTable(holder, name) {
  // What is unfolded at first is worth its paper.
  const paperRows = holder.closest("details:not([open])") ? null : 120;
  await new Table(holder, COLUMNS[name], { paperRows }).showBlock(name);
}

export class Table {
  /**
   * `cells` maps a column to a function from a row to its content. `onPick` gets the row that is
   * clicked, and `onPage` the rows in view whenever they change. `paperRows` are printed.
   * @param {Element} holder
   * @param {Column[]} columns
   * @param {object} [options]
   * @param {Map<string, (row: object) => unknown>} [options.cells]
   * @param {number} [options.pageRows]
   * @param {number | null} [options.paperRows]
   * @param {(row: object) => unknown} [options.onPick]
   * @param {(rows: object[]) => unknown} [options.onPage]
   */
  constructor(holder, columns, { cells = new Map(), pageRows = PAGE_ROWS, paperRows, onPick, onPage } = {}) {
    this.cells = cells;
    this.pageRows = pageRows;
    this.onPick = onPick;
    this.onPage = onPage;
    /** @type {{column: Column, sign: number} | null} */
    this.order = null;
    this.allColumns = columns;
    this.columns = columns.filter((column) => !column.isDetail);
    this.details = columns.filter((column) => column.isDetail);
    const attributes = { type: "search", placeholder: "Search", "aria-label": "Search" };
    this.search = element("input", { ...attributes, oninput: () => this.withAllRows(() => this.select()) });
    this.toolbar = element("div", { class: "toolbar" }, this.search);
    this.headers = this.columns.map((column) => this.header(column));
    this.body = element("tbody");
    this.filters = new Map();
    this.first = 0;
    /** @type {(() => Promise<unknown>) | null} */
    this.loadRest = null;
    this.leftOut = holder.closest("section")?.querySelector(".left-out")?.textContent ?? "";
    this.range = element("span", { role: "status" });
    // The buttons outlast the pages and are never `disabled`, so that they keep the focus.
    const turn = (text, step) => {
      const onclick = () => this.withAllRows(() => button.ariaDisabled === "true" || this.turnTo(this.first + step));
      const button = element("button", { type: "button", onclick }, text);
      return button;
    };
    this.turners = [turn("Previous", -pageRows), turn("Next", pageRows)];
    this.onPaper = element("span", { class: "on-paper" }, "The workbook has every row.");
    this.pager = element("div", { class: "pager" }, this.range, this.onPaper, this.turners);
    const opener = this.details.length > 0 && element("th", {}, element("span", { class: "unseen" }, "Details"));
    const head = element("thead", {}, element("tr", {}, opener, this.headers));
    const scroller = element("div", { class: "scroller" }, element("table", {}, head, this.body));
    holder.append(this.toolbar, scroller, this.pager);
    if (paperRows) {
      addEventListener("beforeprint", () => this.turnTo(0, paperRows));
      addEventListener("afterprint", () => this.turnTo(0));
    }
  }

  /**
   * @param {Record<string, unknown[]>} data
   * @param {(index: number) => boolean} keep
   * @param {() => unknown} whenEmpty Gives what stands in for no rows.
   */
  show(data, keep = () => true, whenEmpty = () => `No row matches. ${this.leftOut}`.trim()) {
    this.data = data;
    this.whenEmpty = whenEmpty;
    this.kept = indices(data).filter(keep);
    this.offerFilters();
    const isPlain = this.toolbar.children.length === 1;
    this.toolbar.hidden = isPlain && this.kept.length <= this.pageRows;
    this.select();
  }

  /**
   * A large block opens with its first rows. The rest is loaded once the reader searches, sorts or pages.
   * @param {string} name
   * @param {(data: Record<string, unknown[]>, index: number) => boolean} keep
   */
  async showBlock(name, keep = () => true) {
    const isUntouched = !this.search.value && !this.order && hasBlock(`${name}-first`);
    const showFrom = async (block, loadRest) => {
      const data = await load(block);
      if (this.keep !== keep) return;
      this.loadRest = loadRest;
      this.show(data, (i) => keep(data, i));
    };
    this.keep = keep;
    let rest;
    const loadRest = () => {
      rest ??= showFrom(name, null);
      return rest;
    };
    await (isUntouched ? showFrom(`${name}-first`, loadRest) : loadRest());
  }

  async withAllRows(act) {
    if (this.loadRest) await this.loadRest();
    act();
  }

  /** After the section's own choosers. */
  offerFilters() {
    for (const { name, heading, choices } of this.allColumns) {
      if (!choices || this.filters.has(name)) continue;
      const isReliability = name === "is_unreliable";
      const nameOf = (value) => (isReliability ? (value ? "Unreliable" : "Reliable") : `${value}`);
      const options = [["All", undefined], ...choices.map((value) => [nameOf(value), value])];
      const onChange = () => this.withAllRows(() => this.select());
      this.filters.set(name, chooser(this.toolbar, isReliability ? "Reliability" : heading, options, onChange));
    }
  }

  header(column) {
    const onclick = () => {
      const sign = this.order?.column === column ? -this.order.sign : 1;
      this.forgetOrder();
      this.order = { column, sign };
      cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      this.withAllRows(() => this.select());
    };
    const button = element("button", { type: "button", onclick }, column.heading);
    const cell = element("th", { class: this.classOf(column), title: column.description }, button);
    return cell;
  }

  forgetOrder() {
    this.order = null;
    for (const cell of this.headers) cell.removeAttribute("aria-sort");
  }

  classOf(column) {
    return column.isNumber ? "number" : SENTENCES.has(column.name) ? "sentence" : null;
  }

  select() {
    let rows = this.kept;
    for (const [name, chosen] of this.filters) {
      const wanted = chosen();
      if (wanted !== undefined) rows = rows.filter((i) => this.data[name][i] === wanted);
    }
    const texts = this.allColumns
      .filter((column) => !column.isFigure && !(column.isDetail && column.name === "note"))
      .map((column) => this.data[column.name]);
    this.rows = matching(this.search.value, texts, this.order ? this.sorted(rows, this.order) : rows);
    this.turnTo(0);
  }

  /** Undefined values come last in either direction. */
  sorted(rows, { column, sign }) {
    const values = this.data[column.name];
    const compare = (a, b) => (column.isNumber ? a - b : naturalOrder(a, b));
    return rows.toSorted((i, j) => {
      const [a, b] = [values[i], values[j]];
      return a == null || b == null ? Number(a == null) - Number(b == null) : sign * compare(a, b);
    });
  }

  turnTo(first, count = this.pageRows) {
    const shown = this.rows.slice(first, first + count);
    const nothing = () => this.wideRow("nothing", this.whenEmpty());
    const rows = shown.map((i) => rowAt(this.data, i));
    const lines = rows.map((row) => this.line(row));
    this.body.replaceChildren(...(lines.length ? lines : [nothing()]));
    const [last, total] = [first + shown.length, Number(this.data._n_rows?.[this.rows[0]] ?? this.rows.length)];
    const range = `${formatCount(first + 1)}–${formatCount(last)} of `;
    const isPaged = total > count;
    this.first = first;
    this.range.textContent = (isPaged ? range : "") + counted(total, "row");
    for (const part of [this.onPaper, ...this.turners]) part.hidden = !isPaged;
    this.turners[0].ariaDisabled = String(first === 0);
    this.turners[1].ariaDisabled = String(last === total);
    this.onPage?.(rows);
  }

  wideRow(name, content) {
    const cell = element("td", { colspan: this.columns.length + 1 }, content);
    return element("tr", { class: name }, cell);
  }

  line(row) {
    const cells = this.columns.map((column) =>
      element(
        "td",
        { class: this.classOf(column), "data-column": column.name },
        this.content(column, row),
        structureBeside(column.name, row[column.name]),
      ),
    );
    const line = element("tr", {}, cells);
    if (this.details.length) line.prepend(element("td", { class: "opener" }, this.opener(line, row)));
    if (this.onPick) {
      const onclick = () => {
        this.body.querySelector(".picked")?.classList.remove("picked");
        line.classList.add("picked");
        this.onPick(row);
      };
      const onkeydown = (event) => event.key === "Enter" && event.target === line && onclick();
      fill(line, { class: "pickable", tabindex: 0, onclick, onkeydown }, []);
    }
    return line;
  }

  opener(line, row) {
    const fact = (column) =>
      element("div", {}, element("dt", {}, column.heading), element("dd", {}, this.content(column, row)));
    const onclick = () => {
      const isOpen = button.getAttribute("aria-expanded") === "true";
      button.setAttribute("aria-expanded", String(!isOpen));
      if (isOpen) line.nextSibling.remove();
      else line.after(this.wideRow("details", element("dl", {}, this.details.map(fact))));
    };
    const attributes = { type: "button", "aria-label": "Details", "aria-expanded": "false", onclick };
    const button = element("button", attributes);
    return button;
  }

  content(column, row) {
    return linked(column.name, row[column.name], this.plainContent(column, row), Boolean(this.onPick));
  }

  plainContent(column, row) {
    const value = row[column.name];
    if (this.cells.has(column.name)) return this.cells.get(column.name)(row);
    if (value == null) {
      if (!column.isFigure) return element("span", { class: "muted" }, "–");
      const title = row.note ?? row.reason ?? row.reasons ?? row.flags ?? column.description;
      return element("span", { class: "undefined", title }, "undefined");
    }
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (column.isNumber && DOSE.test(column.name)) return formatDose(value);
    if (column.isFigure) return column.isCount ? formatCount(value) : formatNumber(value);
    if (column.name === "readout") return readoutLabel(value);
    if (column.name === "sha256") return element("code", {}, value);
    if (column.isNumber) return `${Number(value.toPrecision(7))}`;
    return GRADED.has(column.name) ? badge(value) : `${value}`;
  }
}
