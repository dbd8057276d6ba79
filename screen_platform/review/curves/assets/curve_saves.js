// The server's curves: those that are fetched ahead, and the saves that are on their way.

import { ask, view } from "../../assets/server.js";

export class CurveSaves {
  #views = new Map();
  nUnderWay = 0;
  /** Kept when every save so far has been answered. */
  settled = Promise.resolve();

  /** With any decision on it that is being saved. */
  fetched(name) {
    if (!this.#views.has(name))
      this.#keep(name, ask(`${view.path}/curves/one?${new URLSearchParams({ curve: name })}`));
    return this.#views.get(name);
  }

  #keep(name, promise) {
    this.#views.set(name, promise);
    promise.catch(() => this.#views.delete(name));
  }

  /** Only these are kept, so a curve that is opened again is fetched again. */
  fetchAhead(names) {
    for (const kept of this.#views.keys()) if (!names.includes(kept) && !this.nUnderWay) this.#views.delete(kept);
    for (const name of names) this.fetched(name);
  }

  /** After the earlier saves. Gives the `curve` and the new `tally`, or else the `refusal`. */
  save({ name, seal, decisions }, said) {
    const body = { ...said, curve: name, seal, seen: decisions.map(({ id }) => id) };
    const onSaved = ({ ids, curve, tally }) => {
      document.dispatchEvent(new CustomEvent("decisions-saved", { detail: { ids, version: view.version } }));
      return { curve, tally, refusal: null };
    };
    const onRefused = (refusal) => {
      this.#views.delete(name);
      return { curve: null, tally: null, refusal };
    };
    this.nUnderWay += 1;
    const saving = this.settled.then(() => ask(`${view.path}/curves/decisions`, body)).then(onSaved, onRefused);
    this.settled = saving.then(() => {
      this.nUnderWay -= 1;
    });
    this.#keep(
      name,
      saving.then(({ curve }) => curve ?? this.fetched(name)),
    );
    return saving;
  }
}
