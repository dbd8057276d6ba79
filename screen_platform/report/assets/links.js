// Links to a plate, or to the page of a treatment or a gene, which can be sent: report.html#gene=PLK1.

import { element } from "./dom.js";

/** The columns that name a treatment, in any table. */
export const TREATMENT_COLUMNS = ["treatment", "treatment_2", "treatment_3"];
const KINDS = new Map([
  ...[...TREATMENT_COLUMNS, "neighbour", "centre"].map((column) => /** @type {const} */ ([column, "treatment"])),
  ["gene", "gene"],
]);
if (document.getElementById("heat_maps")) KINDS.set("plate", "plate");

export const addressOf = (kind, name) => `#${kind}=${encodeURIComponent(name)}`;

/** The treatment or gene that the page's address names, or null. */
export function addressed() {
  const [first] = new URLSearchParams(location.hash.slice(1));
  return first && ["treatment", "gene"].includes(first[0]) ? { kind: first[0], name: first[1] } : null;
}

/** The plate that the page's address names, with the section to see it in, or null. */
export function addressedPlate() {
  const parts = new URLSearchParams(location.hash.slice(1));
  return parts.has("plate") ? { plate: parts.get("plate"), section: parts.get("in") ?? "heat_maps" } : null;
}

/**
 * A cell's content, as a link if its column names a treatment, a gene or a plate.
 * @param {boolean} isBeside In a row that is itself clicked, the link is an arrow after the name.
 */
export function linked(column, name, content, isBeside) {
  if (!KINDS.has(column) || typeof name !== "string") return content;
  const link = { href: addressOf(KINDS.get(column), name), onclick: (event) => event.stopPropagation() };
  return isBeside
    ? [content, element("a", { ...link, class: "subject beside", "aria-label": `Page of ${name}` })]
    : element("a", { ...link, class: "subject" }, content);
}
