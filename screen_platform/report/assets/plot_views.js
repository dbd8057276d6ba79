// Zooming and turning a plot, without getting in the way of scrolling the page.

import { element } from "./dom.js";

/** @type {WeakMap<Element, {button: HTMLElement, redraw: () => unknown}>} */
const views = new WeakMap();

/**
 * Offers "Reset view" once the reader has zoomed or turned the plot.
 * @param {PlotElement} holder
 * @param {() => unknown} redraw Draws it as it was at first.
 */
export function followView(holder, redraw) {
  const button = views.get(holder)?.button ?? prepare(holder);
  views.set(holder, { button, redraw });
  button.hidden = true;
  holder.append(button);
}

/** @param {PlotElement} holder */
function prepare(holder) {
  const onclick = async () => {
    await views.get(holder).redraw();
    button.hidden = true;
  };
  const button = element("button", { type: "button", class: "reset-view", onclick }, "Reset view");
  holder.on("plotly_relayout", (changes) => {
    if (Object.keys(changes).some((key) => /\.(range|camera)/.test(key))) button.hidden = false;
  });
  // Plotly never sees these, so they scroll the page. A tap still reaches it as a click, and Ctrl+wheel zooms.
  for (const name of ["wheel", "touchstart", "touchmove", "touchend"]) {
    const keep = (event) => event.ctrlKey || event.stopPropagation();
    holder.addEventListener(name, keep, { capture: true, passive: true });
  }
  return button;
}
