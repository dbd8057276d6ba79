// The section in which curves are reviewed: what the keys and the buttons do.

import { element, find } from "../../../report/assets/dom.js";
import { section } from "../../../report/assets/sections.js";
import { contextName } from "../../../report/assets/text.js";
import { busyChecks, rememberReviewer, reviewer, view } from "../../assets/server.js";
import { drawCanvas, focusPoint } from "./curve_canvas.js";
import { CurveDraft } from "./curve_draft.js";
import { doubtsOf, figureRows, historyOf, titleOf } from "./curve_figures.js";
import { CurveQueue } from "./curve_queue.js";
import { CurveSaves } from "./curve_saves.js";

const FETCHED_AHEAD = 4;
const TYPING_PAUSE_MS = 250;
const KEYS = {
  ArrowDown: "next",
  j: "next",
  ArrowUp: "previous",
  k: "previous",
  PageDown: "nextPage",
  PageUp: "previousPage",
  ArrowRight: "nextPoint",
  ArrowLeft: "previousPoint",
  a: "approve",
  r: "reject",
  s: "save",
  Escape: "discard",
  f: "toParameters",
  c: "toClass",
  w: "toReason",
};
const OF_A_DRAFT = ["approve", "reject", "save", "discard"];
const REVIEWS = { approve: "approved", reject: "rejected" };

class CurveReview {
  /** Null while a curve is on its way, so that no key decides on one that nobody has seen. */
  draft = null;
  #saves = new CurveSaves();
  #nOpenings = 0;

  /** @param {HTMLElement} node */
  constructor(node) {
    this.node = node;
    this.queue = new CurveQueue(node, (at) => this.#telling(() => this.#leave(() => this.#open(at))));
    this.canvas = find(node, ".canvas");
    this.actions = {
      next: () => this.#leave(() => this.#step(1)),
      previous: () => this.#leave(() => this.#step(-1)),
      nextPage: () => this.#leave(() => this.#step(this.queue.curves.length, true)),
      previousPage: () => this.#leave(() => this.#step(-this.queue.curves.length, true)),
      nextPoint: () => focusPoint(this.canvas, 1),
      previousPoint: () => focusPoint(this.canvas, -1),
      approve: () => this.#decide("approve"),
      reject: () => this.#decide("reject"),
      save: () => this.#decide(null),
      discard: () => this.#take(this.draft.saved),
      toParameters: () => find(node, "[data-parameter]").focus(),
      toClass: () => this.#field("class").focus(),
      toReason: () => this.#field("reason").focus(),
    };
    this.#listen();
    Object.assign(this.#field("by"), { value: reviewer(), disabled: view.user != null });
    for (const field of view.closed ? node.querySelectorAll(".signing input") : []) field.toggleAttribute("disabled");
  }

  /** @returns {HTMLInputElement} */
  #field(name) {
    return this.node.querySelector(`[name=${name}]`);
  }

  get #isUnsaved() {
    return this.#saves.nUnderWay > 0 || this.draft?.decisions.length > 0;
  }

  #listen() {
    const { node } = this;
    node.addEventListener("keydown", (event) => this.#onKey(event));
    for (const button of node.querySelectorAll("button")) button.onclick = () => this.#do(button.dataset.does);
    for (const input of node.querySelectorAll("fieldset input")) {
      const { dataset } = /** @type {HTMLInputElement} */ (input);
      input.addEventListener("change", () => this.#edit((draft) => draft.fix(dataset.parameter, typedIn(input))));
    }
    this.#field("class").onchange = () => this.#edit((draft) => draft.classify(this.#field("class").value));
    for (const name of ["show", "fit"]) this.#field(name).onchange = () => this.start();
    let typing;
    this.#field("search").oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.start(), TYPING_PAUSE_MS);
    };
    new ResizeObserver(() => this.#drawCanvas()).observe(this.canvas);
    busyChecks.push(() => this.#isUnsaved || node.contains(document.activeElement));
    addEventListener("beforeunload", (event) => this.#isUnsaved && event.preventDefault());
  }

  #onKey(event) {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, select")) {
      if (key === "Enter" || key === "Escape") {
        event.preventDefault();
        this.focus();
      }
    } else if (target.matches(".point") && (key === " " || key === "Enter")) {
      event.preventDefault();
      this.#edit((draft) => draft.togglePoint(target.dataset.name));
    } else {
      const action = KEYS[key.length === 1 ? key.toLowerCase() : key];
      if (action) event.preventDefault();
      // A key that is held down must not decide on one curve after another.
      if (action && !(event.repeat && OF_A_DRAFT.includes(action))) this.#do(action);
    }
  }

  focus() {
    (this.queue.list.hidden ? this.node : this.queue.list).focus({ preventScroll: true });
  }

  #do(action) {
    if (this.draft || !OF_A_DRAFT.includes(action)) this.#telling(this.actions[action]);
  }

  #telling(work) {
    return (async () => work())().catch((refusal) => this.#tell(refusal.message));
  }

  /** Stays until it is dismissed, since the reviewer may be several curves further on. */
  #tell(message, changes = [], name = null) {
    const button = (text, then) => {
      const onclick = () => {
        notice.remove();
        this.focus();
        then?.();
      };
      return element("button", { type: "button", class: "button", onclick }, text);
    };
    const items = changes.map((change) => element("li", {}, change));
    const notice = element(
      "div",
      { class: "verdict fail" },
      element("div", {}, message, items.length > 0 && element("ul", {}, items)),
      name && button("Show it", () => this.#leave(() => this.#telling(() => this.#openNamed(name)))),
      button("Dismiss"),
    );
    find(this.node, ".refusals").append(notice);
  }

  start() {
    return this.#telling(async () => {
      await this.#saves.settled;
      this.#saves.fetchAhead([]);
      if (!(await this.queue.turn())) return;
      const waiting = this.queue.curves.findIndex((curve) => curve.needs_review);
      await this.#open(Math.max(waiting, 0));
    });
  }

  #leave(go) {
    if (!this.draft?.decisions.length) return go();
    this.#say(`Save (S) or discard (Esc) first: ${this.draft.inWords}`, "fail");
  }

  async #step(by, isPage = false) {
    const { curves, at } = this.queue;
    if (curves[at + by] || !curves.length) return this.#open(at + by);
    const stayed = this.draft;
    this.draft = null;
    const beside = by > 0 ? { after: curves.at(-1).name } : { before: curves[0].name };
    try {
      if (!(await this.queue.turn(beside))) return await this.#open(by > 0 ? curves.length - 1 : 0);
    } catch (refusal) {
      this.draft ??= stayed;
      throw refusal;
    }
    return this.#open(by > 0 || isPage ? 0 : this.queue.curves.length - 1);
  }

  #open(at) {
    this.queue.select(at);
    return this.#openNamed(this.queue.current?.name);
  }

  async #openNamed(name) {
    const { curves } = this.queue;
    const at = curves.findIndex((curve) => curve.name === name);
    const opening = ++this.#nOpenings;
    const editor = find(this.node, ".editor");
    if (editor.contains(document.activeElement) && !document.activeElement.closest(".verdicts")) this.focus();
    this.draft = null;
    this.queue.select(at);
    editor.setAttribute("aria-busy", "true");
    const saved = name && (await this.#saves.fetched(name));
    if (opening !== this.#nOpenings) return;
    editor.hidden = !saved;
    find(this.node, ".none").hidden = !!saved;
    if (saved) this.#take(saved);
    this.#saves.fetchAhead(curves.slice(at + 1, at + 1 + FETCHED_AHEAD).map((curve) => curve.name));
  }

  #take(saved) {
    this.draft = new CurveDraft(saved);
    this.queue.update(saved.name, saved.fit);
    find(this.node, ".title").replaceChildren(...titleOf(saved));
    for (const input of this.node.querySelectorAll("input")) {
      if (input.dataset.parameter) input.value = saved.parameters[input.dataset.parameter] ?? "";
    }
    this.#field("class").value = saved.statedClass ?? "";
    this.#draw();
  }

  async #edit(change) {
    const { draft } = this;
    if (!draft) return;
    find(this.node, ".editor").setAttribute("aria-busy", "true");
    await change(draft);
    if (draft === this.draft) this.#draw();
  }

  #drawCanvas() {
    const onPoint = (name) => this.#edit((draft) => draft.togglePoint(name));
    if (this.draft) drawCanvas(this.canvas, this.draft.shown, this.draft.saved, onPoint);
  }

  #draw() {
    const { node, draft } = this;
    const { saved, shown, mistake } = draft;
    const isChanged = draft.decisions.length > 0;
    const enabled = { approve: !mistake, reject: !mistake, save: isChanged && !mistake };
    const hadFocus = node.contains(document.activeElement);
    this.#drawCanvas();
    find(node, ".earlier").hidden = shown === saved;
    find(node, "table").replaceChildren(...figureRows(saved, shown));
    find(node, ".why").textContent = shown.fit.reason ? `${shown.fit.reason}.` : "";
    const onRevoke = (id) => this.#edit(() => draft.toggleRevocation(id));
    find(node, ".history").replaceChildren(...historyOf(saved, draft.revoked, onRevoke));
    for (const button of find(node, ".verdicts").querySelectorAll("button")) {
      const { does } = button.dataset;
      button.disabled = does === "discard" ? !isChanged : !enabled[does] || !!view.closed;
    }
    // Another list would drop what is not saved.
    for (const name of ["show", "fit", "search"]) this.#field(name).disabled = isChanged;
    if (mistake) this.#say(mistake, "fail");
    else if (view.closed) this.#say(view.closed, "warn");
    else if (isChanged) this.#say(`Not saved: ${draft.inWords}`, "warn");
    else this.#say("Click a point to leave it out, or to put it back.", "");
    find(node, ".editor").setAttribute("aria-busy", "false");
    if (hadFocus && !node.querySelector(":focus:not(:disabled)")) this.focus();
  }

  #say(text, tone) {
    const sentence = text[0].toUpperCase() + text.slice(1);
    Object.assign(find(this.node, ".unsaved"), { textContent: sentence, className: `unsaved ${tone}` });
  }

  /** A verdict alone is saved while the next curve is looked at. Changes are waited for, so none is lost. */
  async #decide(verdict) {
    const { draft } = this;
    const isChanged = draft.decisions.length > 0;
    if (isChanged) await draft.previewed;
    if (draft !== this.draft || draft.mistake || view.closed || !(verdict || isChanged)) return;
    const by = this.#field("by").value.trim();
    if (!by) {
      this.#say("Say who decides.", "fail");
      return this.#field("by").focus();
    }
    rememberReviewer(by);
    const reason = this.#field("reason").value.trim() || usualReason(verdict, draft.shown.fit);
    const decisions = [...draft.decisions, ...(verdict ? [{ action: verdict }] : [])];
    const saving = this.#save(draft.saved, { decisions, by, reason });
    this.draft = null;
    if (isChanged) {
      const opening = this.#nOpenings;
      const { curve, isStale } = await saving;
      if (opening !== this.#nOpenings) return;
      if (!curve && !isStale) return Object.assign(this, { draft });
      if (!curve) return this.#openNamed(draft.saved.name);
    } else {
      this.queue.update(draft.saved.name, { ...draft.saved.fit, review: REVIEWS[verdict] });
    }
    this.#field("reason").value = "";
    return verdict ? this.#step(1) : this.#openNamed(draft.saved.name);
  }

  async #save(saved, said) {
    const { name, fit } = saved;
    const { curve, tally, refusal } = await this.#saves.save(saved, said);
    const isStale = refusal?.changes?.length > 0;
    this.queue.update(name, (curve ?? saved).fit);
    if (curve) this.queue.count(tally);
    else {
      const why = isStale ? "It has changed since you opened it:" : refusal.message;
      this.#tell(`Nothing was saved for ${fit.treatment} (${contextName(fit)}). ${why}`, refusal.changes, name);
    }
    return { curve, isStale };
  }
}

const typedIn = (input) => input.value.trim();

function usualReason(verdict, fit) {
  const doubts = verdict === "reject" ? doubtsOf(fit).join(", ") : "";
  return `${REVIEWS[verdict] ?? "changed"} on review of the curve${doubts && ` (${doubts})`}`;
}

const ADDRESS = "#review_curves";

section("review_curves", (node) => {
  const review = new CurveReview(find(node, ".curve-review"));
  const takeKeyboard = () => location.hash === ADDRESS && review.focus();
  addEventListener("hashchange", takeKeyboard);
  // Fitting a large screen takes a while, and must not hold up the other sections.
  review.start().then(() => document.activeElement === document.body && takeKeyboard());
});

if (location.hash === "#curves") history.replaceState(null, "", ADDRESS);
addEventListener("hashchange", () => location.hash === "#curves" && location.replace(ADDRESS));
