// Links from the front page into a screen's page.

import { element } from "../../../report/assets/dom.js";

/** @param {string} place What follows the #, such as plate=P07. */
export function screenLink(screen, place, ...content) {
  return element("a", { href: `screens/${encodeURIComponent(screen)}${place}` }, ...content);
}
