// The ticked treatments, which last as long as the tab, and the files made from them.

import { element, find } from "../../../report/assets/dom.js";
import { counted } from "../../../report/assets/text.js";
import { notice, refusalNotice } from "../../assets/notices.js";
import { fetched, view } from "../../assets/server.js";

const KEY = `screen-platform ticks ${view.screen}`;

/** @param {() => object[]} limits Those with which the table is listed. */
export function pickForm(node, limits) {
  const ticked = new Set(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));
  const form = node.querySelector("form#picks");
  const messages = find(node, "#picks-made");

  function tick(names, isOn) {
    for (const name of names) isOn ? ticked.add(name) : ticked.delete(name);
    sessionStorage.setItem(KEY, JSON.stringify([...ticked]));
    for (const box of node.querySelectorAll(".tick input")) box.checked = ticked.has(box.value);
    form.hidden = !ticked.size;
    find(node, "#n-ticked").textContent = `${counted(ticked.size, "treatment")} ticked`;
    messages.replaceChildren();
  }

  async function download(path, body, name) {
    messages.replaceChildren(notice("info", "Making the file…"));
    try {
      const response = await fetched(`${view.path}/shortlist/${path}`, { ...body, treatments: [...ticked] });
      const href = URL.createObjectURL(await response.blob());
      element("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
      const unfilled = Number(response.headers.get("X-Unfilled"));
      const caution = `${counted(unfilled, "pick")} could not be filled. unfilled.csv in ${name} says why.`;
      messages.replaceChildren(unfilled ? notice("warn", caution) : notice("pass", `Downloaded ${name}.`));
    } catch (error) {
      messages.replaceChildren(refusalNotice(error));
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const options = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
    download("picks", options, `${view.screen}_follow_up.zip`);
  });
  find(node, "#download-table").onclick = () => download("table", { limits: limits() }, `${view.screen}_ticked.csv`);
  find(node, "#untick").onclick = () => tick([...ticked], false);
  tick([], true);

  const box = (name) => {
    const onchange = ({ target }) => tick([name], target.checked);
    return element("input", {
      type: "checkbox",
      value: name,
      checked: ticked.has(name),
      "aria-label": `Tick ${name}`,
      onchange,
    });
  };
  return { box, tick };
}
