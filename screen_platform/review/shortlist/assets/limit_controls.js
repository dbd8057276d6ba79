// A number and a slider for each hit limit.

import { element } from "../../../report/assets/dom.js";
import { readoutLabel } from "../../../report/assets/text.js";

/** `slider` is its usual range, and `allowed` what screen.yaml takes. */
const LIMITS = {
  z: { label: "Score at least", slider: [0.5, 10, 0.1], allowed: { min: 0.001 } },
  z_measurement: { label: "Score of a measurement at least", slider: [0.5, 10, 0.1], allowed: { min: 0.001 } },
  fold_below: { label: "Down: fold at most", slider: [0, 1, 0.01], allowed: { max: 1 } },
  fold_above: { label: "Up: fold at least", slider: [1, 4, 0.01], allowed: { min: 1 } },
  effect_pct: { label: "Effect at least (%)", slider: [1, 100, 1], allowed: { min: 0.001 } },
};

function control(name, limits, onMove) {
  const { label, slider, allowed } = LIMITS[name];
  const value = limits[name];
  const [min, max, step] = [Math.min(slider[0], value), Math.max(slider[1], value), slider[2]];
  const number = element("input", { type: "number", name, step: "any", required: true, value, ...allowed });
  const range = element("input", { type: "range", min, max, step, value, "aria-label": `${label}, as a slider` });
  const follow = (moved, other) => {
    other.value = moved.value;
    if (!number.checkValidity()) return;
    limits[name] = number.valueAsNumber;
    onMove();
  };
  number.addEventListener("input", () => follow(number, range));
  range.addEventListener("input", () => follow(range, number));
  // What is shown is always what the list was made with.
  number.addEventListener("blur", () => {
    number.value = range.value = limits[name];
  });
  return element("label", { class: "field limit" }, element("span", {}, label), number, range);
}

/** They change `sets` in place. */
export function limitControls(sets, onMove) {
  return sets.map(({ readout, limits }) => {
    const legend = readout == null ? "Other readouts" : readoutLabel(readout);
    const controls = Object.keys(limits).map((name) => control(name, limits, onMove));
    return element("fieldset", {}, sets.length > 1 && element("legend", {}, legend), controls);
  });
}
