// The list of curves: one page of it, and the place in it.

import { reviewBadge } from "../../../report/assets/curve_cards.js";
import { element, find } from "../../../report/assets/dom.js";
import { badge } from "../../../report/assets/table.js";
import { contextName, counted, formatCount } from "../../../report/assets/text.js";
import { ask, view } from "../../assets/server.js";
import { doubtsOf, inWords } from "./curve_figures.js";

export class CurveQueue {
  curves = [];
  at = -1;
  start = 0;
  shown = 0;
  #nRequests = 0;

  /** @param {(at: number) => unknown} onPick */
  constructor(node, onPick) {
    this.node = node;
    this.list = find(node, ".queue ul");
    this.onPick = onPick;
  }

  get current() {
    return this.curves[this.at];
  }

  /** The page `after` or `before` a curve, or that of the first which waits. False if there is none. */
  async turn(beside = null) {
    const request = ++this.#nRequests;
    const chosen = ["show", "fit", "search"].map((name) => [name, this.node.querySelector(`[name=${name}]`).value]);
    const page = await ask(`${view.path}/curves?${new URLSearchParams({ ...Object.fromEntries(chosen), ...beside })}`);
    if (request !== this.#nRequests || (beside && !page.curves.length)) return false;
    Object.assign(this, { curves: page.curves, start: page.start, shown: page.shown });
    this.list.replaceChildren(...this.curves.map((curve, at) => this.#item(curve, at)));
    this.list.hidden = !this.curves.length;
    this.count(page.tally);
    return true;
  }

  #item(curve, at) {
    const about = doubtsOf(curve)[0] ?? inWords(curve.curve_class ?? "");
    // A readout that every curve has tells none apart.
    const readout = this.curves.some((other) => other.readout !== curve.readout) ? curve.readout : null;
    return element(
      "li",
      { id: `curve-${at}`, role: "option", "aria-selected": "false", onclick: () => this.onPick(at) },
      element("strong", {}, curve.treatment),
      reviewBadge(curve) ?? (curve.needs_review && badge("doubtful", "warn")),
      element("span", { class: "muted" }, [contextName({ ...curve, readout }), about].filter(Boolean).join(" · ")),
    );
  }

  select(at) {
    this.at = at;
    for (const [i, item] of [...this.list.children].entries()) item.setAttribute("aria-selected", `${i === at}`);
    const item = find(this.list, "[aria-selected=true]");
    const place = item ? `${formatCount(this.start + at + 1)} of ${formatCount(this.shown)}` : "";
    find(this.node, ".position").textContent = place;
    if (!item) return this.list.removeAttribute("aria-activedescendant");
    this.list.setAttribute("aria-activedescendant", item.id);
    // Not scrollIntoView, which would move the page too.
    this.list.scrollTop = item.offsetTop - (this.list.clientHeight - item.offsetHeight) / 2;
  }

  /** Shows what a curve's fit now says, if the curve is on this page. */
  update(name, { review, needs_review, doubts, curve_class }) {
    const at = this.curves.findIndex((curve) => curve.name === name);
    if (at < 0) return;
    Object.assign(this.curves[at], { review, needs_review, doubts, curve_class });
    const item = this.#item(this.curves[at], at);
    item.setAttribute("aria-selected", `${at === this.at}`);
    this.list.children[at].replaceWith(item);
  }

  count(tally) {
    const others = ["approved", "rejected", "lapsed"].filter((review) => tally[review]);
    find(this.node, ".tally").textContent = [
      `${formatCount(tally.waiting)} of ${counted(tally.all, "curve")} waiting`,
      ...others.map((review) => `${formatCount(tally[review])} ${review}`),
    ].join(" · ");
  }
}
