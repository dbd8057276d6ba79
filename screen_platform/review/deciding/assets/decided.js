// The decisions on file, each of which can be revoked.

import { element } from "../../../report/assets/dom.js";
import { pagedList } from "../../assets/paged_list.js";
import { settling } from "../../assets/place.js";
import { ask, view } from "../../assets/server.js";
import { offer } from "./decision_panel.js";

function revoke(row) {
  const decisions = () => [{ action: "revoke", plate: row.plate, value: row.id }];
  const about = [row.by, row.reason].filter(Boolean).join(": ");
  offer({
    key: row.id,
    title: `Revoke: ${row.words}`,
    about,
    actions: [{ label: "Revoke", decisions }],
    chosen: "Revoke",
  });
}

function standing(row) {
  if (row.revoked_by) {
    const { by, reason } = row.revocation ?? {};
    return element("span", { class: "muted" }, `Revoked${by ? ` by ${by}` : ""}${reason ? `: ${reason}` : ""}`);
  }
  const attributes = { type: "button", class: "button", "aria-label": `Revoke ${row.words}` };
  return view.closed ? "In force" : element("button", { ...attributes, onclick: () => revoke(row) }, "Revoke");
}

const COLUMNS = [
  { heading: "Decision", cell: (row) => element(row.revoked_by ? "s" : "span", {}, row.words) },
  { heading: "Why", cell: (row) => row.reason },
  { heading: "By", cell: (row) => row.by },
  { heading: "When", kind: "when", cell: (row) => row.date?.replace(/T(\d\d:\d\d):.*/, " $1") },
  { heading: "Status", cell: standing },
];

const list = pagedList(document.getElementById("decided-list"), {
  label: "decisions",
  fetchPage: (asked) => ask(`${view.path}/decided`, asked),
  columnsOf: () => COLUMNS,
  whenEmpty: "Nothing has been decided yet.",
});
document.addEventListener("decisions-saved", () => list.turnTo(0));
document.addEventListener("view-renewed", list.refresh);
settling.push(list.refresh());
