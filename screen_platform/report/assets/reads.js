// The wells of each read of a plate, which come in parts as features/plates/sections/wells.py cuts them.

import { load, rowAt } from "./data.js";

const listsOf = async (kind, { part, place }) => rowAt(await load(`read_${kind}-${part}`), place);

/** A row of `reads`, with a list each of well, role, is_masked, value, fold and perhaps effect_pct. */
export const withValues = async (read) => ({ ...read, ...(await listsOf("values", read)) });

/** A read's lists of treatment, gene, remark and perhaps bound, drug, drug_2 and drug_3. */
export const contentsOf = (read) => listsOf("contents", read);

export async function withWells(read) {
  const [values, contents] = await Promise.all([withValues(read), contentsOf(read)]);
  return { ...values, ...contents };
}
