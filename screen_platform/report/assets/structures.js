// Chemical structures, from the layouts of analysis/compounds/drawings.py.

import { hasBlock, load } from "./data.js";
import { element, svgElement } from "./dom.js";

/**
 * @typedef {{at: number, symbol: string, hydrogens?: number, charge?: number, isotope?: number}} Label
 * @typedef {{points: number[], bonds: number[], labels: Label[]}} Sketch
 * @typedef {{x: number, y: number, label?: Label, bonded: Atom[]}} Atom
 */

const BLOCK = "structure_sketches";
const NAMING = new Set(["treatment", "treatment_2", "treatment_3", "neighbour", "centre"]);
const [WEDGE, HASH] = [4, 5];
const [LABEL_RADIUS, BOND_GAP, HALF_LETTER] = [4.6, 2.6, 3.2];
const SCALES = { small: 0.95, large: 1.7 };

/** @type {Promise<Map<string, string>>} */
let sketches;

/**
 * A treatment's structure, or null in a report that has none. The element fills itself, and stays
 * hidden for a treatment that is not drawn.
 * @param {string} treatment
 * @param {keyof typeof SCALES} size
 */
export function structureOf(treatment, size = "small") {
  if (treatment == null || !hasBlock(BLOCK)) return null;
  sketches ??= load(BLOCK).then((block) => new Map(block.treatment.map((name, i) => [name, block.sketch[i]])));
  const holder = element("span", { class: `structure ${size}` });
  sketches.then((known) => {
    if (known.has(treatment)) holder.append(drawing(JSON.parse(known.get(treatment)), treatment, SCALES[size]));
  });
  return holder;
}

/** For a table's cell: the structure, if its column names treatments. */
export const structureBeside = (column, value) => (NAMING.has(column) ? structureOf(value) : null);

/** @param {Sketch} sketch */
function drawing({ points, bonds, labels }, treatment, scale) {
  /** @type {Atom[]} */
  const atoms = Array.from({ length: points.length / 2 }, (_, i) => ({
    x: points[2 * i],
    y: points[2 * i + 1],
    bonded: [],
  }));
  for (const label of labels) atoms[label.at].label = label;
  const joined = Array.from({ length: bonds.length / 3 }, (_, i) => ({
    from: atoms[bonds[3 * i]],
    to: atoms[bonds[3 * i + 1]],
    kind: bonds[3 * i + 2],
  }));
  for (const { from, to } of joined) {
    from.bonded.push(to);
    to.bonded.push(from);
  }
  const margin = (atom) => (atom.label ? (atom.label.hydrogens || atom.label.charge ? 17 : 8) : 2);
  const left = Math.min(...atoms.map((atom) => atom.x - margin(atom)));
  const width = Math.max(...atoms.map((atom) => atom.x + margin(atom))) - left;
  const top = Math.min(...atoms.map((atom) => atom.y)) - 8;
  const height = Math.max(...atoms.map((atom) => atom.y)) + 8 - top;
  const frame = { viewBox: `${left} ${top} ${width} ${height}`, width: width * scale, height: height * scale };
  return svgElement(
    "svg",
    { ...frame, role: "img", "aria-label": `Structure of ${treatment}` },
    joined.map(({ from, to, kind }) =>
      svgElement("path", { class: kind === WEDGE && "wedge", d: bond(from, to, kind) }),
    ),
    atoms.filter((atom) => atom.label).map(written),
  );
}

/**
 * @param {Atom} from
 * @param {Atom} to
 */
function bond(from, to, kind) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const at = (along, aside) => `${from.x + along * dx - aside * dy} ${from.y + along * dy + aside * dx}`;
  const [start, end] = [from.label ? LABEL_RADIUS : 0, length - (to.label ? LABEL_RADIUS : 0)];
  const line = (aside, inset = 0) =>
    `M${at(Math.max(start, inset), aside)}L${at(Math.min(end, length - inset), aside)}`;
  if (kind === WEDGE) return `M${at(start, 0)}L${at(end, 1.7)}L${at(end, -1.7)}z`;
  if (kind === HASH) {
    const rung = (share) => [1.9, -1.9].map((aside) => at(start + share * (end - start), share * aside)).join("L");
    return [0.2, 0.4, 0.6, 0.8, 1].map((share) => `M${rung(share)}`).join("");
  }
  if (kind === 3) return line(0) + line(BOND_GAP) + line(-BOND_GAP);
  if (kind !== 2) return line(0);
  if (from.bonded.length === 1 || to.bonded.length === 1) return line(BOND_GAP / 2) + line(-BOND_GAP / 2);
  const beside = ringMate(from, to) ?? from.bonded.find((atom) => atom !== to);
  const side = Math.sign((beside.y - from.y) * dx - (beside.x - from.x) * dy) || 1;
  return line(0) + line(side * BOND_GAP, 2);
}

/**
 * The neighbour of `from` in the bond's smallest ring, inside which the second line goes.
 * @param {Atom} from
 * @param {Atom} to
 */
function ringMate(from, to) {
  const reached = new Set(to.bonded.filter((atom) => atom !== from));
  for (const atom of reached) {
    if (atom.bonded.includes(from)) return atom;
    for (const next of atom.bonded) if (next !== to) reached.add(next);
  }
  return null;
}

/**
 * The symbol is centred on the atom, with its hydrogens on the side away from its bonds.
 * @param {Atom} atom
 */
function written({ x, y, label, bonded }) {
  const { symbol, hydrogens = 0, charge = 0, isotope } = label;
  const small = (text, shift) => svgElement("tspan", { "baseline-shift": shift }, `${text}`);
  const core = [isotope ? small(isotope, "super") : null, symbol];
  const withHydrogens = hydrogens ? ["H", hydrogens > 1 && small(hydrogens, "sub")] : [];
  const sign =
    charge !== 0 && small(`${Math.abs(charge) > 1 ? Math.abs(charge) : ""}${charge > 0 ? "+" : "−"}`, "super");
  const [pullX, pullY] = bonded.reduce(([sx, sy], atom) => [sx + atom.x - x, sy + atom.y - y], [0, 0]);
  const text = (place, ...parts) => svgElement("text", { "data-element": symbol, y: y + 3.2, ...place }, ...parts);
  if (hydrogens && bonded.length > 1 && Math.abs(pullY) > Math.abs(pullX)) {
    const stacked = { x: x - HALF_LETTER, y: y + 3.2 - 8 * Math.sign(pullY) };
    return [text({ x: x - HALF_LETTER }, core, sign), text(stacked, withHydrogens)];
  }
  if (pullX <= 0) return text({ x: x - HALF_LETTER }, core, withHydrogens, sign);
  return text({ x: x + HALF_LETTER, "text-anchor": "end" }, sign, withHydrogens, core);
}
