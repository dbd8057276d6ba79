// Finding rows by what a reader types.

const plain = (text) => `${text}`.toLowerCase().replaceAll(/\s+/g, " ").trim();
const isLetterOrDigit = (character = "") => /[\p{L}\p{N}]/u.test(character);

/** 0 if the cell is the word or lists it, 1 if it has it as a whole word, 2 as a part, 3 if not at all. */
function distance(cell, word) {
  let best = 3;
  for (let at = cell.indexOf(word); at >= 0; at = cell.indexOf(word, at + 1)) {
    if (cell === word || cell.split(/[;,] /).includes(word)) return 0;
    best = Math.min(best, isLetterOrDigit(cell[at - 1]) || isLetterOrDigit(cell[at + word.length]) ? 2 : 1);
  }
  return best;
}

/**
 * The rows that have every word of the query in some column. Exact matches come first; otherwise the order stays.
 * @param {string} query
 * @param {unknown[][]} columns
 * @param {number[]} rows
 */
export function matching(query, columns, rows) {
  const phrase = plain(query);
  if (!phrase) return rows;
  const words = phrase.split(" ");
  const found = [];
  for (const row of rows) {
    const cells = columns.map((values) => values[row]).filter((cell) => cell != null && typeof cell !== "boolean");
    const line = cells.join("\t").toLowerCase();
    if (!words.every((word) => line.includes(word))) continue;
    const texts = cells.map(plain);
    const nearest = (word) => Math.min(...texts.map((text) => distance(text, word)));
    found.push({ row, whole: nearest(phrase), apart: words.reduce((sum, word) => sum + nearest(word), 0) });
  }
  return found.sort((a, b) => a.whole - b.whole || a.apart - b.apart).map(({ row }) => row);
}
