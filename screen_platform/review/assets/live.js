// The report on the server: only what comes into view is drawn, and its data are fetched a page at a time.

import { blockSource, unpack } from "../../report/assets/data.js";
import { drawing } from "../../report/assets/sections.js";
import { fetched, view } from "./server.js";

drawing.isAhead = false;

blockSource.parts = async (name) => {
  const pages = Array.from({ length: Number(document.getElementById(`block-${name}`).dataset.pages) }, (_, i) => i);
  const read = async (page) => {
    const response = await fetched(`${view.path}/blocks/${view.edition}/${page}/${encodeURIComponent(name)}`);
    return unpack(await response.text());
  };
  return (await Promise.all(pages.map(read))).flat();
};
