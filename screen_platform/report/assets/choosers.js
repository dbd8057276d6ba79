// Drop-down lists in a section's toolbar.

import { groupBy } from "./data.js";
import { element } from "./dom.js";
import { contextName } from "./text.js";

/**
 * Adds a list of `[text, value]` options, and returns a function that gives the chosen value.
 * A single option is shown as plain text.
 * @param {Element} toolbar
 * @param {string} label
 * @param {() => unknown} onChange
 */
export function chooser(toolbar, label, options, onChange) {
  const texts = options.map(([text]) => element("option", {}, text));
  const select = element("select", { "aria-label": label, onchange: () => onChange() }, texts);
  const control = options.length > 1 ? select : element("strong", {}, options[0][0]);
  toolbar.append(element("label", {}, element("span", {}, label), control));
  const chosen = () => options[select.selectedIndex][1];
  /** Chooses the first value that passes, if there is one, without calling `onChange`. */
  chosen.choose = (isWanted) => {
    const at = options.findIndex(([, value]) => isWanted(value));
    if (at >= 0) select.selectedIndex = at;
  };
  return chosen;
}

/** Lets the reader choose among the groups of rows that agree in `keys`, and draws that group. */
export function drawChosenGroup(node, rows, keys, draw, nameOf = contextName) {
  const options = [...groupBy(rows, keys).values()].map((group) => {
    const shared = Object.fromEntries(keys.map((key) => [key, group[0][key]]));
    return [nameOf(shared) || "All wells", group];
  });
  const chosen = chooser(node.querySelector(".toolbar"), "Showing", options, () => draw(chosen()));
  return draw(chosen());
}
