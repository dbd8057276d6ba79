import { chooser } from "../../../report/assets/choosers.js";
import { groupBy, keyOf, loadRows } from "../../../report/assets/data.js";
import { element, find } from "../../../report/assets/dom.js";
import { byPlateAndTime, readNamer } from "../../../report/assets/plate_axis.js";
import { plateMap, plateThumbnail, scaleLegend } from "../../../report/assets/plate_maps.js";
import { section } from "../../../report/assets/sections.js";
import { badge } from "../../../report/assets/table.js";
import { contextName, counted, formatNumber, readoutLabel } from "../../../report/assets/text.js";
import { MEASURE_TITLES } from "./measures.js";
import { wellPicker } from "./well_picking.js";

section("heat_maps", async (node) => {
  const READ = ["plate", "readout", "cell_line", "time_h"];
  const SCALE = ["readout", "cell_line"];

  const [reads, verdictRows, scaleRows] = await Promise.all(["reads", "read_verdicts", "colour_scales"].map(loadRows));
  const [verdicts, scales] = [groupBy(verdictRows, READ), groupBy(scaleRows, SCALE)];
  const samePlate = groupBy(reads, ["plate", "readout"]);
  const hasCells = (read) => read.role.some((role) => role !== "blank" && role !== "empty");
  const isShown = (read) => hasCells(read) || !samePlate.get(keyOf(read, ["plate", "readout"])).some(hasCells);
  const verdictsOf = (read) => verdicts.get(keyOf(read, READ)) ?? [];
  const worstOf = (read) => ["fail", "warn", "pass"].find((v) => verdictsOf(read).some((r) => r.verdict === v));

  const toolbar = node.querySelector(".toolbar");
  const byReadout = [...groupBy(reads.filter(isShown), ["readout"]).values()];
  const chosenReads = chooser(
    toolbar,
    "Readout",
    byReadout.map((rs) => [readoutLabel(rs[0].readout), rs]),
    drawWalls,
  );
  const normalised = [...new Set(scaleRows.map((scale) => MEASURE_TITLES[scale.measure]))];
  const colouring = chooser(
    toolbar,
    "Colour by",
    [
      [normalised.length === 1 && scaleRows[0].measure !== "value" ? normalised[0] : "What suits the assay", null],
      [MEASURE_TITLES.value, "value"],
    ],
    drawWalls,
  );
  const measureOf = (read) => colouring() ?? scales.get(keyOf(read, SCALE))[0].measure;
  const views = [
    ["All", null],
    ["Failed", "fail"],
    ["With a warning", "warn"],
  ].filter(([, verdict]) => !verdict || verdictRows.some((row) => row.verdict === verdict));
  const onlyVerdict = chooser(toolbar, "Plates", views, drawWalls);
  const pickOn = wellPicker(find(node, ".plate-detail").dataset.screen, byReadout.length > 1);
  let selected = null;

  function scaleOf(read) {
    const [scale] = scales.get(keyOf(read, SCALE));
    const name = measureOf(read);
    if (name === "effect_pct") return { low: -100, middle: 0, high: 100 };
    return { low: scale[`${name}_minimum`], middle: scale[`${name}_median`], high: scale[`${name}_maximum`] };
  }

  /** Blanks and empty wells belong to no cell line, so every line on the plate shows them. */
  function plateOf(read) {
    const shared = samePlate
      .get(keyOf(read, ["plate", "readout"]))
      .filter((other) => !hasCells(other) && (other.time_h ?? read.time_h) === read.time_h);
    const name = measureOf(read);
    const wells = [...shared, read].flatMap((source) =>
      source.well.map((well, i) => ({
        well,
        value: source[name][i],
        role: source.role[i],
        isMasked: source.is_masked[i],
        source,
        i,
      })),
    );
    return { size: read.plate_size, scale: scaleOf(read), wells };
  }

  function thumbnail(read, name) {
    const verdict = worstOf(read);
    const flag = verdict && verdict !== "pass" && badge(verdict);
    const button = element(
      "button",
      { type: "button", class: `thumbnail ${verdict ?? ""}`, title: read.plate, onclick: () => select(read, button) },
      plateThumbnail(plateOf(read)),
      element("span", {}, element("span", { class: "name" }, name), flag),
    );
    return button;
  }

  function legend(read) {
    const scale = scaleOf(read);
    if (measureOf(read) === "effect_pct") return scaleLegend(scale, ["−100%", "0%", "100% effect"]);
    const low = scale.low === 0 ? "0" : `min ${formatNumber(scale.low)}`;
    return scaleLegend(scale, [low, `median ${formatNumber(scale.middle)}`, `max ${formatNumber(scale.high)}`]);
  }

  async function drawWalls() {
    const shown = chosenReads().filter((read) => !onlyVerdict() || worstOf(read) === onlyVerdict());
    const walls = node.querySelector(".walls");
    const buttons = new Map();
    walls.replaceChildren();
    if (!shown.length) {
      walls.append(element("p", { class: "caption" }, "No such plate in this readout."));
      return find(node, ".plate-detail").replaceChildren();
    }
    for (const group of groupBy(shown, ["cell_line"]).values()) {
      const wall = element("div", { class: "wall" });
      const count = element("small", {}, counted(groupBy(group, ["plate"]).size, "plate"));
      const title = element("h3", {}, contextName({ ...group[0], time_h: null }), " ", count);
      const nameOf = readNamer(group);
      walls.append(element("div", { class: "wall-title" }, title, legend(group[0])), wall);
      for (const read of group.sort(byPlateAndTime)) {
        buttons.set(read, wall.appendChild(thumbnail(read, nameOf(read))));
        // A large screen must not freeze the page, and may be overtaken by another choice.
        if (buttons.size % 400 === 0) await new Promise((resume) => setTimeout(resume));
        if (!wall.isConnected) return;
      }
    }
    const same = (read) => ["plate", "cell_line", "time_h"].every((key) => read[key] === selected?.[key]);
    const read = [...buttons.keys()].find(same) ?? buttons.keys().next().value;
    select(read, buttons.get(read));
  }

  function select(read, button) {
    selected = read;
    node.querySelector(".thumbnail[aria-pressed]")?.removeAttribute("aria-pressed");
    button.setAttribute("aria-pressed", "true");
    const accepted = (row) => row.accepted && element("em", {}, ` (accepted: ${row.accepted})`);
    const reason = (row) =>
      element(
        "p",
        {},
        badge(row.verdict),
        " ",
        [row.plate_split, row.reasons].filter(Boolean).join(": "),
        accepted(row),
      );
    const [detail, map] = [find(node, ".plate-detail"), plateMap(plateOf(read), reading)];
    const plateWells = samePlate.get(keyOf(read, ["plate", "readout"])).flatMap((other) => other.well);
    detail.replaceChildren(
      element("h3", {}, read.plate, " ", element("span", { class: "muted" }, contextName(read))),
      map,
      pickOn(map, read, plateWells),
      element("div", { class: "plate-reasons" }, verdictsOf(read).map(reason)),
    );
  }

  function reading({ source, i, isMasked }) {
    const contents = [source.treatment[i], source.gene[i], source.role[i]].filter(Boolean).join(" · ");
    const why = [isMasked && "masked", source.remark[i]].filter(Boolean).join(": ");
    const effect = source.effect_pct?.[i] == null ? "" : ` · effect ${source.effect_pct[i]}%`;
    const values = `Value ${source.value[i] ?? "undefined"} · fold ${formatNumber(source.fold[i])}${effect}`;
    return `${contents}\n${values}${why && ` (${why})`}`;
  }

  await drawWalls();
});
