// What can be decided about the wells that are selected, or about one plate.

import { wellRuns } from "../../../features/plates/sections/well_picking.js";
import { element } from "../../../report/assets/dom.js";
import { addressedPlate } from "../../../report/assets/links.js";
import { counted, readoutLabel } from "../../../report/assets/text.js";
import { ask, latestOnly, Refusal, view } from "../../assets/server.js";
import { offer, withdraw } from "./decision_panel.js";

const TONES = { "failed QC": "fail", rejected: "fail", "second read": "warn", waiting: "warn", analysed: "pass" };
export const standingBadge = (standing) => element("span", { class: `badge ${TONES[standing] ?? "info"}` }, standing);

/** On all of these plates at once. */
function plateActions(plates) {
  const each = (cells) => (readout) => plates.map(({ plate }) => ({ plate, readout, ...cells }));
  const all = (test) => plates.every(({ standing }) => test(standing));
  const noun = plates.length > 1 ? counted(plates.length, "plate") : "plate";
  const reads = plates.length === 1 ? plates[0].reads : [];
  const readActions = reads.map((read) => ({ label: `Use ${read}`, decisions: each({ action: "choose_read", read }) }));
  return [
    ...readActions,
    all((s) => s === "failed QC") && { label: `Accept ${noun}`, decisions: each({ action: "accept" }) },
    all((s) => s !== "excluded") && {
      label: `Exclude ${noun}`,
      decisions: each({ action: "exclude" }),
      isScoped: true,
    },
    all((s) => ["analysed", "failed QC"].includes(s)) && {
      label: "Rotate 180°",
      decisions: each({ action: "rotate" }),
    },
  ].filter(Boolean);
}

const scopes = (readouts) => (readouts.length > 1 ? readouts.map((name) => ({ name, label: readoutLabel(name) })) : []);

async function standingsOf(names) {
  try {
    return await ask(`${view.path}/plates`, { plates: names });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { plates: [], readouts: [], failure: error.message };
  }
}

export async function decideOnPlate(name) {
  document.dispatchEvent(new Event("unpick-wells"));
  const { plates, readouts, failure } = await standingsOf([name]);
  const [plate] = plates;
  offer({
    key: `plate ${name}`,
    title: [`Plate ${name} `, plate && standingBadge(plate.standing)],
    about: plate ? plate.reason : (failure ?? "The screen has no such plate."),
    actions: plate ? plateActions(plates) : [],
    readouts: scopes(readouts),
  });
}

const SELECTION = "selection";
/** @type {Record<string, string[]>} */
let selected = {};
let known = { names: "", plates: [], readouts: [] };

const offerSelection = latestOnly(async (isOvertaken) => {
  const names = Object.keys(selected);
  if (names.length && known.names !== JSON.stringify(names)) {
    known = { ...(await standingsOf(names)), names: JSON.stringify(names) };
  }
  if (isOvertaken()) return;
  if (!names.length) {
    known.names = "";
    return withdraw(SELECTION);
  }
  const wells = Object.entries(selected);
  const masks = (readout) => wells.map(([plate, its]) => ({ plate, well: wellRuns(its), readout, action: "mask" }));
  const others = known.plates.length === names.length ? plateActions(known.plates) : [];
  const isWhole = others.length && known.plates.every(({ plate, n_wells }) => selected[plate].length >= n_wells);
  const where = names.length > 1 ? counted(names.length, "plate") : names[0];
  offer({
    key: SELECTION,
    title: `${counted(Object.values(selected).flat().length, "well")} on ${where}`,
    about: wells.map(([plate, its]) => (names.length > 1 ? `${plate}: ` : "") + wellRuns(its)).join("; "),
    actions: [{ label: "Mask wells", decisions: masks, isScoped: true }, ...others],
    chosen: isWhole ? others.find(({ isScoped }) => isScoped)?.label : "Mask wells",
    readouts: scopes(known.readouts),
    keepsFocus: true,
    onClose: () => document.dispatchEvent(new Event("unpick-wells")),
  });
});

document.addEventListener("wells-picked", (event) => {
  if (event instanceof CustomEvent) selected = event.detail.wells;
  offerSelection();
});

function followAddress() {
  const address = addressedPlate();
  if (address?.section === "heat_maps") decideOnPlate(address.plate);
}
addEventListener("hashchange", followAddress);
followAddress();
