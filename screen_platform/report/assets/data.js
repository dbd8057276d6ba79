// The blocks of data in the page, as columns or as rows.

const blocks = new Map();

/** Where a block's parts come from, each an object of columns. A page that does not hold them puts its own here. */
export const blockSource = { parts: partsInPage };

/**
 * A block's columns, as arrays by name. Python decides which there are.
 * @param {string} name
 * @returns {ReturnType<typeof joined>}
 */
export function load(name) {
  if (!blocks.has(name)) blocks.set(name, joined(name));
  return blocks.get(name);
}

async function joined(block) {
  const parts = await blockSource.parts(block);
  const column = (name) => [name, [].concat(...parts.map((part) => part[name]))];
  return Object.fromEntries(Object.keys(parts[0]).map(column));
}

function partsInPage(name) {
  return unpack(document.getElementById(`block-${name}`).textContent);
}

/** The parts in what report/packing.py wrote. */
export async function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).text())
    .trimEnd()
    .split("\n")
    .map((p) => JSON.parse(p));
}

export const indices = (columns) => [...Object.values(columns)[0].keys()];
export const rowAt = (columns, i) => Object.fromEntries(Object.entries(columns).map(([k, v]) => [k, v[i]]));

/**
 * A small block as one object per row.
 * @param {string} name
 */
export async function loadRows(name) {
  const columns = await load(name);
  return indices(columns).map((i) => rowAt(columns, i));
}

/** The rows that agree in `keys`, in order of first appearance. */
export function groupBy(rows, keys) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row, keys);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

export const keyOf = (row, keys) => JSON.stringify(keys.map((key) => row[key]));
