// Searching all screens. The query is kept in the address, so that a search can be sent or gone back to.

import { element, find } from "../../../report/assets/dom.js";
import { addressOf } from "../../../report/assets/links.js";
import { contextName, counted, formatCount, formatNumber, treatmentName } from "../../../report/assets/text.js";
import { ask } from "../../assets/server.js";
import { screenLink } from "./screen_links.js";

const TYPING_MS = 200;
const KINDS = { treatment: "Treatment", gene: "Gene", plate: "Plate" };
const TONES = new Map(Object.entries({ "down hit": "down", "up hit": "up", pass: "pass", warn: "warn", fail: "fail" }));
const badge = (text) => text != null && element("span", { class: `badge ${TONES.get(text) ?? "info"}` }, text);

function result(row, isOfGene) {
  const isPotency = /^(ic|ec|gr)50$/.test(row.measure);
  const measure = isPotency ? row.measure.toUpperCase() : row.measure?.replaceAll("_", " ");
  const unit = isPotency ? (row.dose_unit ?? "") : "";
  const figure = row.value != null && `${measure} ${row.relation} ${formatNumber(row.value)} ${unit}`;
  const given = treatmentName({ ...(isPotency ? {} : row), treatment: isOfGene ? row.treatment : null });
  const where = [
    given,
    row.partners && `with ${row.partners}`,
    contextName(row),
    row.caution && `caution: ${row.caution}`,
  ];
  return element(
    "li",
    {},
    badge(row.outcome),
    " ",
    figure,
    " ",
    element(
      "span",
      { class: "muted" },
      where.filter(Boolean).map((text) => ` · ${text}`),
    ),
  );
}

function place({ kind, name }, found) {
  const link = element("dt", {}, screenLink(found.screen, addressOf(kind, name), found.screen));
  if (kind === "plate") {
    const z = found.z_prime != null && ` Z′ ${formatNumber(found.z_prime)}`;
    return [link, element("dd", {}, badge(found.verdict ?? found.status), z)];
  }
  const lines = found.results.map((row) => result(row, kind === "gene"));
  if (found.n_results > lines.length) {
    const all = `${counted(found.n_results, "result")} in all, with ${counted(found.n_hits, "hit")}`;
    lines.push(element("li", { class: "muted" }, all));
  }
  return [link, element("dd", {}, element("ul", {}, lines))];
}

function card(match) {
  const about = [
    KINDS[match.kind],
    match.found_as !== match.name && match.found_as,
    counted(match.n_screens, "screen"),
  ];
  if (match.n_screens > match.screens.length) about.push(`${match.screens.length} shown`);
  return element(
    "article",
    {},
    element(
      "div",
      {},
      element("h3", {}, match.name),
      element("p", { class: "caption" }, about.filter(Boolean).join(" · ")),
    ),
    element(
      "dl",
      {},
      match.screens.map((found) => place(match, found)),
    ),
  );
}

function summary({ n_matches, matches }) {
  if (!n_matches) return "Nothing has that name. Treatments, their annotations, genes and barcodes were searched.";
  const all = n_matches === 1 ? "1 match" : `${formatCount(n_matches)} matches`;
  return n_matches > matches.length ? `The best ${matches.length} of ${all}. Type more to narrow it.` : `${all}.`;
}

/** Gives a function that searches again. */
export function startSearch(input, node) {
  let [latest, timer] = [0, 0];
  async function search() {
    const [query, turn] = [input.value.trim(), ++latest];
    history.replaceState(null, "", query ? `?q=${encodeURIComponent(query)}` : location.pathname);
    const found = query && (await ask(`search?q=${encodeURIComponent(query)}`).catch((error) => error));
    if (turn !== latest) return;
    node.hidden = !query;
    if (!query) return;
    find(node, "[role=status]").textContent = found.message ?? summary(found);
    find(node, ".matches").replaceChildren(...(found.matches ?? []).map(card));
  }
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MS);
  });
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  search();
  return search;
}
