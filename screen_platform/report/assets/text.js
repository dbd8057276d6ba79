// Numbers and names as the reader sees them.

export const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
export const formatCount = new Intl.NumberFormat("en").format;

/** @type {(n: number, noun: string) => string} */
export const counted = (n, noun) => `${formatCount(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Three decimals around 1, and never fewer than three significant digits. `as_shown` in packing.py rounds alike.
 * @param {number | null} value
 */
export function formatNumber(value) {
  if (value == null) return "undefined";
  const size = Math.abs(value);
  let text;
  if (size >= 1e12 || (size > 0 && size < 1e-6)) text = value.toExponential(2);
  else if (size > 0 && size < 0.1) text = value.toPrecision(3);
  else if (size >= 1000) text = formatCount(Math.round(value));
  else text = value.toFixed(size >= 100 ? 1 : size >= 10 ? 2 : 3);
  return text.replace("-", "−");
}

const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** Three significant digits, with no exponent and no trailing zeros. */
export const formatDose = (dose) => THREE_DIGITS.format(dose);

const LABELS = new Map(Object.entries(JSON.parse(document.getElementById("labels").textContent)));

/** What screen.yaml calls a readout, or else its name. */
export const readoutLabel = (name) => LABELS.get(name) ?? name;

/** Such as "HeLa · 72 h · cell_count". */
export function contextName(row) {
  const time = row.time_h == null ? null : `${row.time_h} h`;
  const parts = [row.cell_line, time, row.split, row.plate_split, readoutLabel(row.readout), row.score_group];
  return parts.filter((part) => part != null).join(" · ");
}

/** Such as "Nutlin 10 uM + Cisplatin 1 uM". */
export function treatmentName(row) {
  const drug = (n) =>
    [row[`treatment${n}`], row[`dose${n}`] == null ? null : formatDose(row[`dose${n}`]), row[`dose_unit${n}`]]
      .filter((part) => part != null)
      .join(" ");
  return ["", "_2", "_3"].map(drug).filter(Boolean).join(" + ");
}

/** @param {number | null} fraction */
export const percent = (fraction) => (fraction == null ? "undefined" : `${(100 * fraction).toFixed(1)}%`);
