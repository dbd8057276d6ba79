// The hit list under limits that the reader moves.

import { chooser } from "../../../report/assets/choosers.js";
import { element, find } from "../../../report/assets/dom.js";
import { linked } from "../../../report/assets/links.js";
import { section } from "../../../report/assets/sections.js";
import { badge } from "../../../report/assets/table.js";
import { contextName, counted, formatCount, formatNumber, treatmentName } from "../../../report/assets/text.js";
import { notice, refusalNotice } from "../../assets/notices.js";
import { pagedList } from "../../assets/paged_list.js";
import { keptAcrossReload } from "../../assets/place.js";
import { ask, view } from "../../assets/server.js";
import { limitControls } from "./limit_controls.js";
import { pickForm } from "./pick_form.js";

const VIEWS = Object.entries({ Hits: "hits", Gained: "gained", Lost: "lost", "All treatments": "all" });
/** Null while they are those in force. */
let movedLimits = keptAcrossReload("limits", () => movedLimits) ?? null;

function columnsOf({ rows }, box) {
  const has = (name) => rows.some((row) => row[name] != null);
  const figure = (heading, name) => has(name) && { heading, kind: "number", cell: (row) => formatNumber(row[name]) };
  const call = (row) => [
    row.direction ? badge(`${row.direction} hit`, row.direction) : badge(row.status),
    row.direction && row.is_unreliable && [" ", badge("unreliable", "warn", "Measured in dying cells")],
    row.change && [" ", badge(row.change, row.change === "gained" ? "pass" : "fail")],
  ];
  return [
    { heading: "Pick", kind: "tick", cell: (row) => box(row.name) },
    { heading: "Treatment", cell: (row) => linked("treatment", row.treatment, treatmentName(row), false) },
    has("gene") && { heading: "Gene", cell: (row) => linked("gene", row.gene, row.gene, false) },
    { heading: "Call", cell: (row) => element("span", {}, call(row)) },
    figure("Score", "score"),
    figure("Fold", "fold"),
    figure("Effect (%)", "effect_pct"),
    { heading: "Measured in", cell: contextName },
  ].filter(Boolean);
}

section("shortlist", async (node) => {
  let inForce;
  try {
    inForce = await ask(`${view.path}/limits`);
  } catch (error) {
    return find(node, ".limit-controls").replaceWith(refusalNotice(error));
  }
  let sets = movedLimits ?? structuredClone(inForce);
  const [analysis, saved] = [node.querySelector("form"), find(node, "#analysis-saved")];
  const picks = pickForm(node, () => sets);
  const asked = () => ({ limits: sets, show: shown(), search: list.search.value });

  async function fetchPage({ page }) {
    const answer = await ask(`${view.path}/shortlist`, { ...asked(), page });
    const { hits, gained, lost } = answer.counts;
    const change = movedLimits ? `${formatCount(gained)} gained, ${formatCount(lost)} lost` : "at the limits in force";
    find(node, "#limit-counts").replaceChildren(element("strong", {}, counted(hits, "hit")), change);
    return answer;
  }
  const list = pagedList(find(node, "#shortlist-rows"), {
    label: "treatments",
    fetchPage,
    columnsOf: (answer) => columnsOf(answer, picks.box),
    whenEmpty: "There are none at these limits.",
  });
  const shown = chooser(list.toolbar, "Show", VIEWS, () => list.turnTo(0));

  /** Runs what a button does, and says why if it is refused. */
  const trying = (act) => async (event) => {
    event.preventDefault();
    await act().catch((error) => saved.replaceChildren(refusalNotice(error)));
  };
  const tickAll = trying(async () => picks.tick(await ask(`${view.path}/shortlist/names`, asked()), true));
  list.toolbar.append(element("button", { type: "button", class: "button", onclick: tickAll }, "Tick all listed"));

  analysis.onsubmit = trying(async () => {
    const { name, path } = await ask(`${view.path}/analyses`, { limits: sets, name: analysis.analysis.value });
    const link = element("a", { href: view.root + path }, name);
    saved.replaceChildren(notice("pass", "Saved as ", link, ", which is now being run."));
  });

  function moved() {
    movedLimits = JSON.stringify(sets) === JSON.stringify(inForce) ? null : sets;
    analysis.hidden = !movedLimits;
    saved.replaceChildren();
    return list.turnTo(0);
  }
  function start() {
    find(node, "#limit-sets").replaceChildren(...limitControls(sets, moved));
    return moved();
  }
  find(node, "#reset-limits").onclick = () => {
    sets = structuredClone(inForce);
    start();
    find(node, "#limit-sets input").focus();
  };
  document.addEventListener("decisions-saved", list.refresh);
  await start();
});
