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
  if (parts.length === 1) return parts[0];
  const column = (name) => [name, [].concat(...parts.map((part) => part[name]))];
  return Object.fromEntries(Object.keys(parts[0]).map(column));
}

export const hasBlock = (name) => document.getElementById(`block-${name}`) != null;

function partsInPage(name) {
  return unpack(document.getElementById(`block-${name}`).textContent);
}

/** Undoes `zipped` in report/packing.py. */
export function unzipped(packed) {
  const binary = atob(packed);
  const zipped = new Uint8Array(binary.length);
  for (let i = 0; i < zipped.length; i++) zipped[i] = binary.charCodeAt(i);
  return new Response(new Response(zipped).body.pipeThrough(new DecompressionStream("gzip")));
}

/** The parts in what report/packing.py wrote. */
export async function unpack(packed) {
  const bytes = new Uint8Array(await unzipped(packed).arrayBuffer());
  let at = 0;
  function nextLine() {
    const line = bytes.subarray(at, bytes.indexOf(10, at));
    at += line.length + 1;
    return JSON.parse(new TextDecoder().decode(line));
  }
  const columns = nextLine();
  for (const [name, coding] of nextLine()) {
    columns[name] = decoded(bytes.subarray(at), coding);
    at += coding.count * coding.width;
  }
  return [columns];
}

function decoded(planes, { count, width, dictionary, scale, offset, exceptions, lengths }) {
  const values = new Array(count);
  for (let i = 0, next = 0; i < count; i++) {
    let code = 0;
    for (let plane = width - 1; plane >= 0; plane--) code = 256 * code + planes[plane * count + i];
    if (dictionary) values[i] = dictionary[code];
    else values[i] = code ? (code + offset) / scale : exceptions[next++];
  }
  let end = 0;
  const nextList = (length) => {
    end += length;
    return values.slice(end - length, end);
  };
  return lengths ? lengths.map(nextList) : values;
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
