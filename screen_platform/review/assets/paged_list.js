// A table whose rows stay on the server, and come a page at a time.

import { element } from "../../report/assets/dom.js";
import { counted, formatCount } from "../../report/assets/text.js";
import { refusalNotice } from "./notices.js";
import { latestOnly } from "./server.js";

/** @typedef {{ heading: string, cell: (row: object) => unknown, kind?: string }} ListColumn */

/** @param {ListColumn[]} columns */
export function listTable(columns, rows) {
  const headings = columns.map(({ heading, kind }) => element("th", { class: kind }, heading));
  const line = (row) =>
    element(
      "tr",
      {},
      columns.map(({ cell, kind }) => element("td", { class: kind }, cell(row))),
    );
  return element("table", {}, element("thead", {}, element("tr", {}, headings)), element("tbody", {}, rows.map(line)));
}

/**
 * @param {Element} holder
 * @param {object} list
 * @param {string} list.label
 * @param {(asked: { search: string, page: number }) => Promise<object>} list.fetchPage As paging.py answers.
 * @param {(answer: object) => ListColumn[]} list.columnsOf
 * @param {string} list.whenEmpty
 */
export function pagedList(holder, { label, fetchPage, columnsOf, whenEmpty }) {
  let page = 0;
  const attributes = { type: "search", placeholder: "Search", "aria-label": `Search ${label}`, maxlength: 200 };
  const search = element("input", { ...attributes, oninput: () => turnTo(0) });
  const toolbar = element("div", { class: "toolbar" }, search);
  const scroller = element("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label });
  const range = element("span");
  const turner = (text, step) => element("button", { type: "button", onclick: () => turnTo(page + step) }, text);
  const [previous, next] = [turner("Previous", -1), turner("Next", 1)];
  holder.append(toolbar, scroller, element("div", { class: "pager" }, range, previous, next));

  function show(answer) {
    const { first, rows, total } = answer;
    const last = first + rows.length;
    page = answer.page;
    const nothing = element("p", { class: "muted" }, search.value ? "No row matches." : whenEmpty);
    scroller.replaceChildren(rows.length ? listTable(columnsOf(answer), rows) : nothing);
    const isPaged = total > rows.length;
    const shown = isPaged ? `${formatCount(first + 1)}–${formatCount(last)} of ` : "";
    range.textContent = total ? shown + counted(total, "row") : "";
    const focused = document.activeElement;
    Object.assign(previous, { disabled: first === 0, hidden: !isPaged });
    Object.assign(next, { disabled: last === total, hidden: !isPaged });
    if (focused === next && next.disabled) previous.focus();
    if (focused === previous && previous.disabled) next.focus();
  }

  const refresh = latestOnly(async (isOvertaken) => {
    scroller.setAttribute("aria-busy", "true");
    try {
      const answer = await fetchPage({ search: search.value, page });
      if (!isOvertaken()) show(answer);
    } catch (error) {
      scroller.replaceChildren(refusalNotice(error));
      range.textContent = "";
    }
    if (!isOvertaken()) scroller.removeAttribute("aria-busy");
  });

  function turnTo(wanted) {
    page = Math.max(wanted, 0);
    return refresh();
  }
  return { toolbar, search, refresh, turnTo };
}
