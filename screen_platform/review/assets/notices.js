// Sentences that the reader must not miss.

import { element } from "../../report/assets/dom.js";
import { Refusal } from "./server.js";

export const notice = (tone, ...content) => element("div", { class: `notice ${tone}` }, ...content);

/** Any other error is a fault of ours, and is thrown on. */
export function refusalNotice(error) {
  if (!(error instanceof Refusal)) throw error;
  if (!error.changes.length) return notice("fail", error.message);
  const changes = error.changes.map((change) => element("li", {}, change));
  const remedy = "The preview now includes this. Save again if your decision stands.";
  return notice("warn", element("strong", {}, error.message), element("ul", {}, changes), remedy);
}
