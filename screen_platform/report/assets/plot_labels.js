// Fitting a plot's labels to the room that it has. Plotly draws every label that it is given, even over another.

const LETTER_WIDTH = 0.56;
const MARGINS = 90;
const NARROW = 520;

/** Letters, with each entity that `plotText` wrote as one. */
const lettersOf = (text) => `${text}`.match(/&\w+;|./gsu) ?? [];

function cut(text, most) {
  const letters = lettersOf(text);
  if (letters.length <= most || `${text}`.includes("<")) return text;
  // Names of one family often differ only in how they end.
  const tail = Math.floor(most / 3);
  return `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}

function wrapped(text, most) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length && lettersOf(`${lines.at(-1)} ${word}`).length <= most) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines.join("<br>");
}

/** Level if they fit, else slanted, and of those only as many as can be read. */
function fitAcross(axis, room, size) {
  const slot = room / axis.tickvals.length;
  const longest = Math.max(...axis.ticktext.map((text) => lettersOf(text).length));
  if ((longest + 1) * size * LETTER_WIDTH <= slot) {
    axis.tickangle = 0;
    return;
  }
  axis.tickangle = slot < 1.8 * size ? -90 : -45;
  axis.ticktext = axis.ticktext.map((text) => cut(text, 24));
  const step = Math.ceil((1.15 * size) / slot);
  for (const key of ["tickvals", "ticktext"]) axis[key] = axis[key].filter((_, i) => i % step === 0);
}

/**
 * Changes the layout to suit its holder's size, and gives it.
 * @param {Element} holder
 */
export function fitted(layout, holder) {
  const [width, height] = [holder.clientWidth, holder.clientHeight];
  if (!width) return layout;
  const sizeOf = (axis) => axis.tickfont?.size ?? layout.font.size;
  const lettersIn = (room, size) => Math.floor(room / (size * LETTER_WIDTH));
  const { xaxis: across, yaxis: up } = layout;
  let room = width - MARGINS;
  if (width < NARROW && layout.margin.l > 0)
    layout.margin = { ...layout.margin, l: 44, r: Math.min(8, layout.margin.r) };
  if (up?.ticktext?.length) {
    up.ticktext = up.ticktext.map((text) => cut(text, lettersIn(0.38 * width, sizeOf(up))));
    const longest = Math.max(...up.ticktext.map((text) => lettersOf(text).length));
    room = Math.min(room, width - 50 - longest * sizeOf(up) * LETTER_WIDTH);
  }
  if (across?.ticktext?.length) fitAcross(across, room, sizeOf(across));
  if (across?.title?.text) across.title.text = wrapped(across.title.text, lettersIn(room + 30, 13));
  if (up?.title?.text) up.title.text = wrapped(up.title.text, lettersIn(height - 40, 13));
  for (const note of layout.annotations ?? []) {
    if (note.xref === "paper") note.text = wrapped(note.text, lettersIn(room, layout.font.size));
  }
  return layout;
}
