// A plate drawn well by well, and its colour scale.

import { element, fill, svgElement } from "./dom.js";
import { formatNumber } from "./text.js";

const GEOMETRY = JSON.parse(document.getElementById("geometry").textContent);
const ROW_INDEX = new Map(GEOMETRY.rowNames.map((name, row) => [name, row]));
const SCALE_COLOURS = { low: [33, 102, 172], middle: [255, 255, 255], high: [178, 24, 43] };
// Greys and yellow lie off the scale, so that none of these can be taken for a value.
const WELL_STATES = {
  masked: { label: "masked", fill: [207, 212, 215] },
  missing: { label: "no value", fill: [240, 198, 74] },
  empty: { label: "empty", fill: [142, 153, 159] },
  absent: { label: "not read, or another cell line", fill: [71, 84, 91] },
};
const CONTROL_LETTERS = { negative: "N", positive: "P", blank: "B" };

/** Blue at `low`, white at `middle`, red at `high`; as red, green and blue from 0 to 255. */
function scaleChannels(value, { low, middle, high }) {
  const isLow = value < middle;
  const end = isLow ? SCALE_COLOURS.low : SCALE_COLOURS.high;
  const span = isLow ? middle - low : high - middle;
  const share = value === middle ? 0 : span > 0 ? Math.min(1, Math.abs(value - middle) / span) : 1;
  return [blend(end[0], share), blend(end[1], share), blend(end[2], share)];
}

const blend = (channel, share) => Math.round(255 + share * (channel - 255));

function stateOf(value, role, isMasked, scale) {
  if (isMasked) return "masked";
  if (role === "empty") return "empty";
  return value == null || scale.middle == null ? "missing" : null;
}

const fillOf = (state, value, scale) => (state ? WELL_STATES[state].fill : scaleChannels(value, scale));
const placeOf = (well, columns) => ROW_INDEX.get(well.slice(0, -2)) * columns + Number(well.slice(-2)) - 1;

export function scaleLegend(scale, labels = [scale.low, scale.middle, scale.high].map(formatNumber)) {
  if (scale.middle == null) return element("p", { class: "caption" }, "No well has this value.");
  const style = `background: linear-gradient(90deg, ${Object.values(SCALE_COLOURS).map((c) => `rgb(${c})`)})`;
  const ends = labels.map((text) => element("span", {}, text));
  return element("div", { class: "colour-scale" }, element("div", { style }), ends);
}

/** Every position, row by row. A plate is `{size, scale, wells: [{well, value, role, isMasked}]}`. */
function platePositions({ size, scale, wells }) {
  const [rows, columns] = GEOMETRY.shapes[size];
  const placed = new Array(rows * columns).fill(null);
  for (const one of wells) placed[placeOf(one.well, columns)] = one;
  return placed.map((well, at) => {
    const state = well ? stateOf(well.value, well.role, well.isMasked, scale) : "absent";
    const fill = fillOf(state, well?.value, scale);
    return { well, state, fill, row: Math.floor(at / columns), column: at % columns };
  });
}

const crossPath = (x, y, size) => `M${x} ${y}l${size} ${size}m0 ${-size}l${-size} ${size}`;

/**
 * A small canvas, for a wall of many plates. For speed, its wells come as reads: lists of `well`, `role`, `is_masked`
 * and the values, whose name is `measure`.
 */
export function plateThumbnail({ size: plateSize, scale, reads, measure }, width = 144) {
  const [rows, columns] = GEOMETRY.shapes[plateSize];
  const pixels = new ImageData(columns, rows);
  const channels = pixels.data;
  const masked = [];
  function colour(at, fill) {
    for (let channel = 0; channel < 3; channel++) channels[4 * at + channel] = fill[channel];
    channels[4 * at + 3] = 255;
  }
  for (let at = 0; at < rows * columns; at++) colour(at, WELL_STATES.absent.fill);
  for (const { well, role, is_masked, [measure]: values } of reads) {
    for (let i = 0; i < well.length; i++) {
      const at = placeOf(well[i], columns);
      colour(at, fillOf(stateOf(values[i], role[i], is_masked[i], scale), values[i], scale));
      if (is_masked[i]) masked.push({ row: Math.floor(at / columns), column: at % columns });
    }
  }
  // A pixel per well is enough, unless there is a cross to draw.
  const size = masked.length ? Math.ceil(width / columns) : 1;
  const canvas = element("canvas", { width: size * columns, height: size * rows, class: size === 1 && "pixels" });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.putImageData(pixels, 0, 0);
  if (masked.length) {
    pen.imageSmoothingEnabled = false;
    pen.drawImage(canvas, 0, 0, columns, rows, 0, 0, canvas.width, canvas.height);
    for (const { row, column } of masked) pen.stroke(new Path2D(crossPath(column * size, row * size, size)));
  }
  canvas.style.setProperty("--width", `${width}px`);
  return canvas;
}

/** A labelled plate with a key. Pointing at a well shows the text that `describe` gives for it. */
export function plateMap(plate, describe = (well) => formatNumber(well.value)) {
  const [rows, columns] = GEOMETRY.shapes[plate.size];
  const font = Math.min(0.62, columns / 38);
  const label = (x, y, text, more) => svgElement("text", { x, y, "font-size": font, ...more }, text);
  const hint = "Point at a well, or reach it with the arrow keys, for its contents and values.";
  const reading = element("p", { class: "well-reading", "aria-live": "polite" }, hint);
  const positions = platePositions(plate);
  const nameAt = (row, column) => GEOMETRY.rowNames[row] + `${column + 1}`.padStart(2, "0");
  function read({ well, row, column }) {
    const text = well ? describe(well) : WELL_STATES.absent.label;
    reading.replaceChildren(element("strong", {}, nameAt(row, column)), " ", text);
  }
  const cursor = svgElement("rect", { class: "cursor", x: 0, y: 0, width: 1, height: 1 });
  function moveTo(position) {
    fill(cursor, { x: position.column, y: position.row }, []);
    read(position);
  }
  function onkeydown(event) {
    const [row, column] = ["y", "x"].map((side) => Number(cursor.getAttribute(side)));
    const next = {
      ArrowUp: [Math.max(row - 1, 0), column],
      ArrowDown: [Math.min(row + 1, rows - 1), column],
      ArrowLeft: [row, Math.max(column - 1, 0)],
      ArrowRight: [row, Math.min(column + 1, columns - 1)],
      Home: [row, 0],
      End: [row, columns - 1],
      PageUp: [0, column],
      PageDown: [rows - 1, column],
    }[event.key];
    if (!next || event.altKey) return;
    event.preventDefault();
    moveTo(positions[next[0] * columns + next[1]]);
  }
  const wells = positions.flatMap((position) => {
    const { well, row: y, column: x, state } = position;
    const name = nameAt(y, x);
    const letter = CONTROL_LETTERS[well?.role];
    return [
      svgElement("rect", {
        x,
        y,
        width: 1,
        height: 1,
        fill: `rgb(${position.fill})`,
        "data-well": name,
        "data-state": state,
        onpointerover: () => read(position),
        onpointerdown: () => moveTo(position),
      }),
      state === "masked"
        ? svgElement("path", { d: crossPath(x + 0.12, y + 0.12, 0.76), "data-cross": name })
        : letter && label(x + 0.5, y + 0.5, letter, { class: "control" }),
    ];
  });
  const margin = 2.2 * font;
  const drawing = svgElement(
    "svg",
    {
      viewBox: `${-margin} ${-margin} ${columns + margin + 0.05} ${rows + margin + 0.05}`,
      role: "application",
      "aria-label": "Wells. The arrow keys move from well to well.",
      tabindex: 0,
      onkeydown,
    },
    GEOMETRY.rowNames.slice(0, rows).map((name, row) => label(-margin / 2, row + 0.5, name, { "data-row": row })),
    Array.from({ length: columns }, (_, column) =>
      label(column + 0.5, -margin / 2, `${column + 1}`, { "data-column": column }),
    ),
    wells,
    cursor,
  );
  return element("div", { class: "plate-map" }, drawing, wellKey(positions), reading);
}

function wellKey(positions) {
  const swatch = ([state, { label, fill }]) => {
    const mark = state === "masked" && svgElement("path", { d: crossPath(0.1, 0.1, 0.8) });
    const square = svgElement("rect", { width: 1, height: 1, fill: `rgb(${fill})` });
    return element("li", {}, svgElement("svg", { viewBox: "0 0 1 1" }, square, mark), label);
  };
  const states = Object.entries(WELL_STATES).filter(([state]) => positions.some((at) => at.state === state));
  const letters = Object.entries(CONTROL_LETTERS)
    .filter(([role]) => positions.some((at) => at.well?.role === role))
    .map(([role, letter]) => element("li", {}, element("b", {}, letter), role));
  return element("ul", { class: "well-key" }, states.map(swatch), letters);
}
