import { chooser } from "../../../report/assets/choosers.js";
import { groupBy, keyOf, loadRows } from "../../../report/assets/data.js";
import { element, find } from "../../../report/assets/dom.js";
import { byPlateAndTime, readNamer } from "../../../report/assets/plate_axis.js";
import { plateMap, plateThumbnail, scaleLegend } from "../../../report/assets/plate_maps.js";
import { withValues, withWells } from "../../../report/assets/reads.js";
import { beforePrinting, opensPlates, section } from "../../../report/assets/sections.js";
import { badge } from "../../../report/assets/table.js";
import { contextName, counted, formatNumber, naturalOrder, readoutLabel } from "../../../report/assets/text.js";
import { MEASURE_TITLES } from "./measures.js";
import { wellPicker } from "./well_picking.js";

section("heat_maps", async (node) => {
  const FEW_READS = 64;
  const byLine = (a, b) => naturalOrder(a.cell_line ?? "", b.cell_line ?? "");
  const READ = ["plate", "readout", "cell_line", "time_h"];
  const SCALE = ["readout", "cell_line"];

  const [reads, verdictRows, scaleRows] = await Promise.all(["reads", "read_verdicts", "colour_scales"].map(loadRows));
  const [verdicts, scales] = [groupBy(verdictRows, READ), groupBy(scaleRows, SCALE)];
  const samePlate = groupBy(reads, ["plate", "readout"]);
  const besides = (read) => samePlate.get(keyOf(read, ["plate", "readout"]));
  const isShown = (read) => read.has_cells || !besides(read).some((other) => other.has_cells);
  const verdictsOf = (read) => verdicts.get(keyOf(read, READ)) ?? [];
  const worstOf = (read) => {
    const rows = verdictsOf(read);
    return ["fail", "warn", "pass"].find((verdict) => rows.some((row) => row.verdict === verdict));
  };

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
  const walls = find(node, ".walls");
  const [buttons, unpainted] = [new Map(), new Map()];
  let selected = null;

  function scaleOf(read) {
    const [scale] = scales.get(keyOf(read, SCALE));
    const name = measureOf(read);
    if (name === "effect_pct") return { low: -100, middle: 0, high: 100 };
    return { low: scale[`${name}_minimum`], middle: scale[`${name}_median`], high: scale[`${name}_maximum`] };
  }

  /** Blanks and empty wells belong to no cell line, so every line on the plate shows them. */
  async function plateOf(read, filled) {
    const shared = besides(read).filter((other) => !other.has_cells && (other.time_h ?? read.time_h) === read.time_h);
    const sources = await Promise.all([...shared, read].map(filled));
    return { size: read.plate_size, scale: scaleOf(read), reads: sources, measure: measureOf(read) };
  }

  function mapOf(plate) {
    const wells = plate.reads.flatMap((source) =>
      source.well.map((well, i) => ({
        well,
        value: source[plate.measure][i],
        role: source.role[i],
        isMasked: source.is_masked[i],
        source,
        i,
      })),
    );
    return plateMap({ ...plate, wells }, reading);
  }

  function thumbnail(read, name) {
    const verdict = worstOf(read);
    const flag = verdict && verdict !== "pass" && badge(verdict);
    const button = element(
      "button",
      { type: "button", class: `thumbnail ${verdict ?? ""}`, title: read.plate, onclick: () => select(read) },
      element("div", { class: "unpainted" }),
      element("span", {}, element("span", { class: "name" }, name), flag),
    );
    button.hidden = buttons.size >= FEW_READS;
    buttons.set(read, button);
    unpainted.set(button, read);
    return button;
  }

  async function paint(button) {
    const read = unpainted.get(button);
    if (!unpainted.delete(button)) return;
    button.hidden = false;
    button.firstChild.replaceWith(plateThumbnail(await plateOf(read, withValues)));
  }

  const paintAll = () => Promise.all([...unpainted.keys()].map(paint));

  /** Laying out a thousand plates would take longer than all the rest, so the wall grows as it is scrolled. */
  function lengthenTo(button) {
    const all = [...buttons.values()];
    for (const one of all.slice(0, all.indexOf(button) + FEW_READS)) one.hidden = false;
  }

  /** Of many plates, only those in the wall's view are painted. */
  function paintInView() {
    if (buttons.size <= FEW_READS) return paintAll();
    const { top, bottom, height } = walls.getBoundingClientRect();
    const inView = [];
    for (const button of height ? unpainted.keys() : []) {
      if (button.hidden) lengthenTo(button);
      const box = button.getBoundingClientRect();
      if (box.top > bottom) break;
      if (box.bottom > top) inView.push(button);
    }
    return Promise.all(inView.map(paint));
  }

  function legend(read) {
    const scale = scaleOf(read);
    if (measureOf(read) === "effect_pct") return scaleLegend(scale, ["−100%", "0%", "100% effect"]);
    const low = scale.low === 0 ? "0" : `min ${formatNumber(scale.low)}`;
    return scaleLegend(scale, [low, `median ${formatNumber(scale.middle)}`, `max ${formatNumber(scale.high)}`]);
  }

  async function drawWalls() {
    const shown = chosenReads().filter((read) => !onlyVerdict() || worstOf(read) === onlyVerdict());
    buttons.clear();
    unpainted.clear();
    walls.replaceChildren();
    if (!shown.length) {
      walls.append(element("p", { class: "caption" }, "No such plate in this readout."));
      selected = null;
      return find(node, ".plate-detail").replaceChildren();
    }
    for (const group of groupBy(shown.sort(byLine), ["cell_line"]).values()) {
      const wall = element("div", { class: "wall" });
      const count = element("small", {}, counted(groupBy(group, ["plate"]).size, "plate"));
      const title = element("h3", {}, contextName({ ...group[0], time_h: null }), " ", count);
      const nameOf = readNamer(group);
      for (const read of group.sort(byPlateAndTime)) wall.append(thumbnail(read, nameOf(read)));
      walls.append(element("div", { class: "wall-title" }, title, legend(group[0])), wall);
    }
    const same = (read) => ["plate", "cell_line", "time_h"].every((key) => read[key] === selected?.[key]);
    const read = [...buttons.keys()].find(same) ?? buttons.keys().next().value;
    await Promise.all([paintInView(), select(read)]);
  }

  /** Shows the plate's worst read, in the readout in view if that is as bad as any. */
  async function open(plate) {
    const gravity = (read) => ["pass", "warn", "fail"].indexOf(worstOf(read));
    const [read] = reads
      .filter((one) => one.plate === plate && isShown(one))
      .sort((a, b) => gravity(b) - gravity(a) || Number(buttons.has(b)) - Number(buttons.has(a)));
    if (!read) return;
    if (!buttons.has(read)) {
      chosenReads.choose((some) => some.includes(read));
      onlyVerdict.choose((verdict) => verdict == null);
      await drawWalls();
    }
    lengthenTo(buttons.get(read));
    walls.scrollTop += buttons.get(read).getBoundingClientRect().top - walls.getBoundingClientRect().top - 80;
    await select(read);
  }

  async function select(read) {
    selected = read;
    const [plate, all] = await Promise.all([plateOf(read, withWells), Promise.all(besides(read).map(withValues))]);
    if (selected !== read) return;
    node.querySelector(".thumbnail[aria-pressed]")?.removeAttribute("aria-pressed");
    buttons.get(read).setAttribute("aria-pressed", "true");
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
    const [detail, map] = [find(node, ".plate-detail"), mapOf(plate)];
    const plateWells = all.flatMap((other) => other.well);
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

  walls.addEventListener("scroll", paintInView, { passive: true });
  addEventListener("resize", paintInView);
  beforePrinting(paintAll);
  opensPlates(node, open);
  await drawWalls();
});
