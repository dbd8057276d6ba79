section("heat_maps", async (node) => {
  const { shapes, rowNames } = JSON.parse(node.querySelector(".plates").dataset.geometry);
  const [BLUE, WHITE, RED] = [[33, 102, 172], [255, 255, 255], [178, 24, 43]];
  const THUMBNAIL_WIDTH = 144;
  const READ = ["plate", "readout", "cell_line", "time_h"];
  const SCALE = ["readout", "cell_line"];
  // Greys and yellow lie off the scale, so that none of these can be taken for a value.
  const STATES = {
    masked: { label: "masked", fill: "#cfd4d7" },
    missing: { label: "no value", fill: "#f0c64a" },
    empty: { label: "empty", fill: "#8e999f" },
    absent: { label: "not read, or another cell line", fill: "#47545b" },
  };
  const CONTROL_LETTERS = { negative: "N", positive: "P", blank: "B" };

  const [reads, verdictRows, scaleRows] = await Promise.all(
    ["reads", "read_verdicts", "colour_scales"].map(loadRows),
  );
  const [verdicts, scales] = [groupBy(verdictRows, READ), groupBy(scaleRows, SCALE)];
  const samePlate = groupBy(reads, ["plate", "readout"]);
  const hasCells = (read) => read.role.some((role) => role !== "blank" && role !== "empty");
  const isShown = (read) => hasCells(read) || !samePlate.get(keyOf(read, ["plate", "readout"])).some(hasCells);
  const verdictsOf = (read) => verdicts.get(keyOf(read, READ)) ?? [];
  const worstOf = (read) => ["fail", "warn", "pass"].find((v) => verdictsOf(read).some((r) => r.verdict === v));

  const toolbar = node.querySelector(".toolbar");
  const byReadout = [...groupBy(reads.filter(isShown), ["readout"]).values()];
  const chosenReads = chooser(toolbar, "Readout", byReadout.map((rs) => [rs[0].readout, rs]), drawWalls);
  const measure = chooser(toolbar, "Colour by", [["Fold change", "fold"], ["Raw value", "value"]], drawWalls);
  const detail = (name) => node.querySelector(`.plate-detail ${name}`);
  let selected = null;

  function scaleOf(read) {
    const [scale] = scales.get(keyOf(read, SCALE));
    return { median: scale[`${measure()}_median`], maximum: scale[`${measure()}_maximum`] };
  }

  function colour(value, { median, maximum }) {
    const [end, span] = value < median ? [BLUE, median] : [RED, maximum - median];
    const share = value === median ? 0 : span > 0 ? Math.min(1, Math.abs(value - median) / span) : 1;
    return `rgb(${WHITE.map((white, i) => Math.round(white + share * (end[i] - white)))})`;
  }

  /** Every position of the plate, row by row. Blanks and empty wells belong to no cell line. */
  function positions(read) {
    const [rows, columns] = shapes[read.plate_size];
    const wells = Array.from({ length: rows * columns }, () => ({ state: "absent" }));
    const shared = samePlate
      .get(keyOf(read, ["plate", "readout"]))
      .filter((other) => !hasCells(other) && (other.time_h ?? read.time_h) === read.time_h);
    const [name, scale] = [measure(), scaleOf(read)];
    for (const source of [...shared, read]) {
      source.well.forEach((well, i) => {
        const value = source[name][i];
        let state = value == null || scale.median == null ? "missing" : null;
        if (source.role[i] === "empty") state = "empty";
        if (source.is_masked[i]) state = "masked";
        const at = rowNames.indexOf(well.slice(0, -2)) * columns + Number(well.slice(-2)) - 1;
        wells[at] = { source, i, state, fill: state ? null : colour(value, scale) };
      });
    }
    return wells.map((well, at) => {
      const place = { row: Math.floor(at / columns), column: at % columns };
      return Object.assign(well, place, { fill: well.fill ?? STATES[well.state].fill });
    });
  }

  const cross = (x, y, size) => `M${x} ${y}l${size} ${size}m0 ${-size}l${-size} ${size}`;

  function thumbnail(read) {
    const size = THUMBNAIL_WIDTH / shapes[read.plate_size][1];
    const canvas = element("canvas", { width: THUMBNAIL_WIDTH, height: size * shapes[read.plate_size][0] });
    const pen = canvas.getContext("2d", { willReadFrequently: true });
    for (const { row, column, fill, state } of positions(read)) {
      pen.fillStyle = fill;
      pen.fillRect(column * size, row * size, size, size);
      if (state === "masked") pen.stroke(new Path2D(cross(column * size, row * size, size)));
    }
    const verdict = worstOf(read);
    const flag = verdict && verdict !== "pass" && badge(verdict);
    const button = element(
      "button",
      { type: "button", class: `thumbnail ${verdict ?? ""}`, title: read.plate, onclick: () => select(read, button) },
      canvas,
      element("span", {}, element("span", { class: "name" }, read.plate), flag),
    );
    return button;
  }

  function legend(scale) {
    if (scale.median == null) return element("p", { class: "caption" }, "No well has this value.");
    const ends = ["0", `median ${formatNumber(scale.median)}`, `max ${formatNumber(scale.maximum)}`];
    const style = `background: linear-gradient(90deg, ${[BLUE, WHITE, RED].map((c) => `rgb(${c})`)})`;
    const labels = ends.map((text) => element("span", {}, text));
    return element("div", { class: "colour-scale" }, element("div", { style }), labels);
  }

  async function drawWalls() {
    const [shown, name] = [chosenReads(), measure()];
    const walls = node.querySelector(".walls");
    const buttons = new Map();
    walls.replaceChildren();
    for (const group of groupBy(shown, ["cell_line", "time_h"]).values()) {
      const wall = element("div", { class: "wall" });
      const title = element("h3", {}, contextName(group[0]));
      walls.append(element("div", { class: "wall-title" }, title, legend(scaleOf(group[0]))), wall);
      for (const read of group.sort((a, b) => naturalOrder(a.plate, b.plate))) {
        buttons.set(read, wall.appendChild(thumbnail(read)));
        // A large screen must not freeze the page, and may be overtaken by another choice.
        if (buttons.size % 100 === 0) await new Promise((resume) => setTimeout(resume));
        if (!wall.isConnected || name !== measure()) return;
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
    detail("h3").replaceChildren(read.plate, " ", element("span", { class: "muted" }, contextName(read)));
    detail(".plate-map").replaceChildren(plateMap(read));
    detail(".well-reading").textContent = "Point at a well for its contents and values.";
    const reason = (row) =>
      element("p", {}, badge(row.verdict), " ", [row.plate_split, row.reasons].filter(Boolean).join(": "));
    detail(".plate-reasons").replaceChildren(...verdictsOf(read).map(reason));
  }

  /** One unit is one well. */
  function plateMap(read) {
    const [rows, columns] = shapes[read.plate_size];
    const font = Math.min(0.62, columns / 50);
    const label = (x, y, text, kind) => svgElement("text", { x, y, "font-size": font, class: kind }, text);
    const wells = positions(read).flatMap((well) => {
      const { row: y, column: x, fill, state } = well;
      const name = rowNames[y] + `${x + 1}`.padStart(2, "0");
      const onpointerover = () => detail(".well-reading").replaceChildren(...reading(name, well));
      const shape = { x, y, width: 1, height: 1, fill, "data-well": name, "data-state": state };
      const letter = CONTROL_LETTERS[well.source?.role[well.i]];
      return [
        svgElement("rect", { ...shape, onpointerover }),
        state === "masked"
          ? svgElement("path", { d: cross(x + 0.12, y + 0.12, 0.76), "data-cross": name })
          : letter && label(x + 0.5, y + 0.5, letter, "control"),
      ];
    });
    const margin = 2.2 * font;
    return svgElement(
      "svg",
      { viewBox: `${-margin} ${-margin} ${columns + margin + 0.05} ${rows + margin + 0.05}` },
      rowNames.slice(0, rows).map((name, row) => label(-margin / 2, row + 0.5, name)),
      Array.from({ length: columns }, (_, column) => label(column + 0.5, -margin / 2, `${column + 1}`)),
      wells,
    );
  }

  function reading(name, { source, i, state }) {
    if (!source) return [element("strong", {}, name), ` ${STATES.absent.label}`];
    const contents = [source.treatment[i], source.gene[i], source.role[i]].filter(Boolean).join(" · ");
    const why = [state === "masked" && "masked", source.remark[i]].filter(Boolean).join(": ");
    const values = `Value ${source.value[i] ?? "undefined"} · fold ${formatNumber(source.fold[i])}`;
    return [element("strong", {}, name), ` ${contents}`, element("br"), values, why && ` (${why})`];
  }

  function swatch([state, { label, fill }]) {
    const mark = state === "masked" && svgElement("path", { d: cross(0.1, 0.1, 0.8) });
    const square = svgElement("svg", { viewBox: "0 0 1 1" }, svgElement("rect", { width: 1, height: 1, fill }), mark);
    return element("li", {}, square, label);
  }

  const letters = Object.entries(CONTROL_LETTERS).map(([role, letter]) => element("li", {}, element("b", {}, letter), role));
  detail(".well-key").append(...Object.entries(STATES).map(swatch), ...letters);
  await drawWalls();
});
