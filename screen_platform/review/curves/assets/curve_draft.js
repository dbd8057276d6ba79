// What a reviewer has changed about one curve and not yet saved, and the fit that it would give.

import { ask, view } from "../../assets/server.js";
import { inWords } from "./curve_figures.js";

export class CurveDraft {
  /** @type {Map<string, { action: string, point?: string, value?: string }>} */
  #changes = new Map();
  #nPreviews = 0;
  /** Why the changes cannot be saved. */
  mistake = null;
  /** Kept when `shown` has caught up with the changes. */
  previewed = Promise.resolve();

  /** `saved` is the server's view of the curve. */
  constructor(saved) {
    this.saved = saved;
    this.shown = saved;
  }

  get decisions() {
    return [...this.#changes.values()];
  }

  get revoked() {
    return new Set(this.decisions.filter(({ action }) => action === "revoke").map(({ value }) => value));
  }

  get inWords() {
    const earlier = (id) => this.saved.decisions.find((decision) => decision.id === id).words;
    const what = ({ action, point = null, value = null }) =>
      action === "revoke" ? earlier(value) : (point ?? inWords(value));
    return this.decisions.map((decision) => `${inWords(decision.action)} ${what(decision)}`).join(" · ");
  }

  /** A second click takes the first back. */
  togglePoint(name) {
    const { state } = this.shown.points.find((point) => point.name === name);
    const action = state === "fitted" ? "leave_out" : "put_back";
    const key = `point ${name}`;
    return this.#change(key, state !== "failed" && !this.#changes.has(key) && { action, point: name });
  }

  fix(parameter, typed) {
    const isSame = typed === `${this.saved.parameters[parameter] ?? ""}`;
    return this.#change(`fix ${parameter}`, !isSame && { action: "fix", value: `${parameter}=${typed || "free"}` });
  }

  /** Without a name, the class is left to the rules again. */
  classify(name) {
    for (const id of this.saved.classifiedBy) {
      if (name) this.#changes.delete(`revoke ${id}`);
      else this.#changes.set(`revoke ${id}`, { action: "revoke", value: id });
    }
    return this.#change("class", name && name !== this.saved.statedClass && { action: "classify", value: name });
  }

  toggleRevocation(id) {
    const key = `revoke ${id}`;
    return this.#change(key, !this.#changes.has(key) && { action: "revoke", value: id });
  }

  #change(key, decision) {
    if (decision) this.#changes.set(key, decision);
    else this.#changes.delete(key);
    this.previewed = this.#preview(++this.#nPreviews);
    return this.previewed;
  }

  async #preview(number) {
    let [shown, mistake] = [this.saved, null];
    if (this.#changes.size) {
      const said = { curve: this.saved.name, decisions: this.decisions };
      [shown, mistake] = await ask(`${view.path}/curves/preview`, said).then(
        (curve) => [curve, curve.contradiction],
        (refusal) => [this.shown, refusal.message],
      );
    }
    if (number === this.#nPreviews) Object.assign(this, { shown, mistake });
    else await this.previewed;
  }
}
