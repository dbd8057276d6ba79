// The report on the server: only what comes into view is drawn, and its data are fetched a page at a time.

import { blockSource, unpack } from "../../report/assets/data.js";
import { drawing, drawSection } from "../../report/assets/sections.js";
import { isReaderBusy, reloadInPlace, returnToPlace, settling } from "./place.js";
import { fetched, view } from "./server.js";

drawing.isAhead = false;

/** These results were replaced long ago. The section waits for the new ones, which the status line offers. */
function whenGone(error) {
  if (error.status !== 410) throw error;
  if (!isReaderBusy()) reloadInPlace();
  return new Promise(() => {});
}

blockSource.parts = async (name) => {
  const pages = Array.from({ length: Number(document.getElementById(`block-${name}`).dataset.pages) }, (_, i) => i);
  const read = async (page) => {
    const response = await fetched(`${view.path}/blocks/${view.edition}/${page}/${encodeURIComponent(name)}`).catch(
      whenGone,
    );
    return unpack(await response.text());
  };
  const parts = Promise.all(pages.map(read));
  settling.push(
    parts.then(
      () => null,
      () => null,
    ),
  );
  return (await parts).flat();
};

// After the scripts that are joined behind this one, where the sections register.
queueMicrotask(() => returnToPlace(drawSection));
