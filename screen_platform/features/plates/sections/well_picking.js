// Picking wells on plate maps, for the command that masks them.
// Each change is announced on `document` as "wells-picked"; "unpick-wells" there clears the selection.

import { element, find } from "../../../report/assets/dom.js";
import { counted } from "../../../report/assets/text.js";

/** As one word of a POSIX shell. */
const shellWord = (text) => (/^[\w.,:+/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Takes wells row by row, and gives such as "B07 C01-C12". */
export function wellRuns(wells) {
  const follows = (a, b) => a?.slice(0, -2) === b.slice(0, -2) && Number(b.slice(-2)) - a.slice(-2) === 1;
  const runs = [];
  for (const [i, well] of wells.entries()) {
    if (follows(wells[i - 1], well)) runs.at(-1).push(well);
    else runs.push([well]);
  }
  return runs.map((run) => (run.length > 1 ? `${run[0]}-${run.at(-1)}` : run[0])).join(" ");
}

function maskCommand(screen, options) {
  const given = Object.entries(options).filter(([, value]) => value);
  const words = given.map(([name, value]) => `--${name}=${shellWord(value)}`);
  const what = [shellWord(screen), "mask"];
  return ["screen-platform decide", ...(screen.startsWith("-") ? [...words, "--", ...what] : [...what, ...words])].join(
    " ",
  );
}

const KEYS = "Keys: Space picks a well, Shift+arrows a block, R its row, C its column, A the plate; Esc clears.";
const rowByRow = (a, b) => a.length - b.length || (a < b ? -1 : 1);

/** The panel with a command for each plate, and a function that fills it. */
function commandPanel(screen, hasOtherReadouts) {
  let selection = { readout: "", wells: {} };
  const reason = element("input", { placeholder: "Reason", "aria-label": "Reason", oninput: () => show() });
  const onlyThis = element("input", { type: "checkbox", onchange: () => show() });
  const [scope, command] = [element("span"), element("pre")];
  const copy = element("button", { type: "button", onclick: copyCommand });
  const panel = element(
    "div",
    { class: "mask-command", hidden: true },
    element("div", { class: "toolbar" }, reason, hasOtherReadouts && element("label", {}, onlyThis, scope), copy),
    command,
    element("p", { class: "caption" }, "Nothing is masked until this is run at the facility."),
  );

  function show(latest = selection) {
    selection = latest;
    const shared = { readout: onlyThis.checked && selection.readout, reason: reason.value.trim() };
    const lines = Object.entries(selection.wells).map(([plate, wells]) =>
      maskCommand(screen, { plate, wells: wellRuns(wells), ...shared }),
    );
    panel.hidden = !lines.length;
    scope.textContent = `Only ${selection.readout}`;
    command.textContent = lines.join("\n");
    Object.assign(copy, { textContent: "Copy", disabled: !shared.reason });
  }

  async function copyCommand() {
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Press Ctrl+C";
    }
  }
  return { panel, show };
}

/**
 * Keeps one selection for all plates, whichever readout or colouring is shown. Returns a function that lets the reader
 * pick on a plate's map, and gives the panel to put under it.
 */
export function wellPicker(screen, hasOtherReadouts) {
  const picked = new Map();
  let shown = null;
  let announced = null;
  const commands = commandPanel(screen, hasOtherReadouts);
  const count = element("strong", { role: "status" });
  const whole = element("button", { type: "button", onclick: togglePlate }, "Select plate");
  const clear = element("button", { type: "button", onclick: unpick }, "Clear");
  const keys = element("p", { class: "caption keys" }, KEYS);
  const panel = element(
    "div",
    { class: "well-picker" },
    element("div", { class: "toolbar" }, whole, clear, count, keys),
    commands.panel,
  );
  const onPlate = () => picked.get(shown.plate) ?? new Set();

  function pick(names, isOn = !names.every((name) => onPlate().has(name)), before = onPlate()) {
    const after = new Set(before);
    for (const name of names) isOn ? after.add(name) : after.delete(name);
    if (after.size) picked.set(shown.plate, after);
    else picked.delete(shown.plate);
    update();
  }

  function togglePlate() {
    pick(shown.plateWells);
  }

  function unpick() {
    picked.clear();
    if (document.activeElement === clear) whole.focus();
    update();
  }

  function update() {
    const here = onPlate();
    for (const well of shown.wells) well.classList.toggle("picked", here.has(well.dataset.well));
    const wells = Object.fromEntries([...picked].map(([plate, names]) => [plate, [...names].sort(rowByRow)]));
    const detail = { readout: shown.readout, wells };
    const total = Object.values(wells).flat().length;
    const where =
      picked.size > 1 || !here.size
        ? ` on ${picked.size > 1 ? counted(picked.size, "plate") : [...picked.keys()]}`
        : "";
    count.textContent = total ? `${counted(total, "well")} selected${where}` : "";
    clear.disabled = !total;
    commands.show(detail);
    const state = total ? JSON.stringify(detail) : null;
    if (state === announced) return;
    announced = state;
    document.dispatchEvent(new CustomEvent("wells-picked", { detail }));
  }

  document.addEventListener("unpick-wells", unpick);
  return (map, { plate, readout }, plateWells) => {
    const wells = [...map.querySelectorAll("[data-well]:not([data-state=absent])")];
    shown = { plate, readout, wells, plateWells };
    followGestures(find(map, "svg"), wells, { pick, onPlate, togglePlate, unpick });
    update();
    return panel;
  };
}

/** Turns clicks, drags and keys on a map into picks. */
function followGestures(drawing, wells, { pick, onPlate, togglePlate, unpick }) {
  const placeOf = (node) => ({ x: Number(node.getAttribute("x")), y: Number(node.getAttribute("y")) });
  const named = (isWanted) => wells.filter((well) => isWanted(placeOf(well))).map((well) => well.dataset.well);
  const line = (side, index) => named((place) => place[side] === index);
  const block = (a, b) => named((at) => ["x", "y"].every((side) => (at[side] - a[side]) * (at[side] - b[side]) <= 0));
  const cursor = () => placeOf(drawing.querySelector(".cursor"));

  let drag = null;
  const dragTo = (end) => pick(block(drag.start, end), drag.isOn, drag.before);
  function endDrag() {
    drag = null;
  }
  drawing.addEventListener("mousedown", ({ target, button }) => {
    const { row, column, well } = target.dataset;
    if (button !== 0) return;
    if (row) pick(line("y", Number(row)));
    if (column) pick(line("x", Number(column)));
    if (!well) return;
    drag = { start: placeOf(target), isOn: !onPlate().has(well), before: onPlate() };
    addEventListener("mouseup", endDrag, { once: true });
    dragTo(drag.start);
  });
  drawing.addEventListener(
    "mouseover",
    ({ target }) => drag?.start && !drag.isByKeys && target.dataset.well && dragTo(placeOf(target)),
  );

  // The map moves its cursor in between these two listeners.
  let left = null;
  drawing.parentElement.addEventListener(
    "keydown",
    () => {
      left = cursor();
    },
    { capture: true },
  );
  drawing.addEventListener("keydown", (event) => {
    if (event.key === "Shift") return;
    const at = cursor();
    if (event.defaultPrevented && event.shiftKey) {
      drag ??= { start: left, isOn: true, before: onPlate(), isByKeys: true };
      return dragTo(at);
    }
    endDrag();
    const toggleWell = () => pick(block(at, at));
    const act = {
      " ": toggleWell,
      enter: toggleWell,
      r: () => pick(line("y", at.y)),
      c: () => pick(line("x", at.x)),
      a: togglePlate,
      escape: unpick,
    }[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
  drawing.addEventListener("blur", endDrag);
}
