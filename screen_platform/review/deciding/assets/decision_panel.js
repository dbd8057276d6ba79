// The panel in which a decision is chosen, previewed, signed and saved. It leaves the page usable.

import { element } from "../../../report/assets/dom.js";
import { notice, refusalNotice } from "../../assets/notices.js";
import { ask, busyChecks, latestOnly, Refusal, reviewer, saveDecisions, view } from "../../assets/server.js";
import { effectsView } from "./effects_view.js";

/**
 * @typedef {object} Offer
 * @property {string} key While it stays the same, so do the reader's choice and reason.
 * @property {unknown} title
 * @property {string} [about]
 * @property {{ label: string, decisions: (readout?: string) => object[], isScoped?: boolean }[]} actions
 *   One that is scoped may be kept to one readout.
 * @property {string} [chosen] The label of the action to start with.
 * @property {{ name: string, label: string }[]} [readouts]
 * @property {boolean} [keepsFocus] The reader is still at work in the page.
 * @property {() => void} [onClose]
 */

/** @type {Offer | null} */
let offered = null;
let [clicked, opener, isPreviewed, isSaving] = [null, null, false, false];

const field = (label, control) => element("label", { class: "field" }, element("span", {}, label), control);
const title = element("h2", { id: "decision-title", tabindex: -1 });
const about = element("p", { class: "caption" });
const buttons = element("div", { class: "actions", role: "group", "aria-label": "Action" });
const scope = element("select", { onchange: () => preview() });
const scopeField = field("In", scope);
const reason = element("input", { required: true, maxlength: 2000, pattern: ".*\\S.*", autocomplete: "off" });
const by = element("input", { required: true, maxlength: 200, pattern: ".*\\S.*", disabled: Boolean(view.user) });
const save = element("button", { type: "submit", class: "button primary" }, "Save");
const signature = element("div", { class: "signature" }, field("Reason", reason), field("By", by), save);
const messages = element("div", { role: "alert" });
const effects = element("div", { class: "effects", role: "group", "aria-label": "Preview", tabindex: 0 });
const closer = element(
  "button",
  { type: "button", class: "close", "aria-label": "Close", onclick: () => close() },
  "×",
);
const panel = element(
  "aside",
  { id: "decision", "aria-labelledby": title.id, hidden: true, onkeydown: ({ key }) => key === "Escape" && close() },
  element("form", { onsubmit: submit }, title, about, buttons, scopeField, messages, signature),
  effects,
  closer,
);
document.body.append(panel);
busyChecks.push(() => !panel.hidden);
// The page makes room, so that nothing is out of reach behind the panel.
new ResizeObserver(() => document.documentElement.style.setProperty("--dock", `${panel.offsetHeight}px`)).observe(
  panel,
);

const action = () =>
  offered.actions.find(({ label }) => label === clicked) ??
  offered.actions.find(({ label }) => label === offered.chosen);
const proposal = () => action().decisions((action().isScoped && scope.value) || undefined);

/** @param {Offer} next */
export function offer(next) {
  const isNew = next.key !== offered?.key;
  offered = next;
  if (isNew) {
    [clicked, opener, reason.value, by.value] = [null, document.activeElement, "", reviewer()];
    const options = (next.readouts ?? []).map(({ name, label }) => new Option(`Only ${label}`, name));
    scope.replaceChildren(new Option("All readouts", ""), ...options);
    messages.replaceChildren(view.closed ? notice("info", `This cannot be saved: ${view.closed}`) : "");
    effects.replaceChildren();
  }
  title.replaceChildren(element("span", {}, next.title));
  about.textContent = about.title = next.about ?? "";
  const button = ({ label }) =>
    element("button", { type: "button", class: "button", onclick: () => choose(label) }, label);
  buttons.replaceChildren(...next.actions.map(button));
  buttons.hidden = next.actions.length === 1 && Boolean(next.chosen);
  panel.hidden = false;
  choose(clicked);
  if (isNew && !next.keepsFocus) (action() ? reason : title).focus({ preventScroll: true });
}

function choose(label) {
  clicked = label;
  for (const button of buttons.children) {
    button.setAttribute("aria-pressed", String(button.textContent === action()?.label));
  }
  scopeField.hidden = !action()?.isScoped || scope.length < 2;
  signature.hidden = !action();
  preview();
}

/** Closes the panel, if it still shows this offer. */
export function withdraw(key) {
  if (offered?.key === key) close();
}

function close() {
  const { onClose } = offered;
  const hadFocus = panel.contains(document.activeElement);
  [offered, panel.hidden] = [null, true];
  // So that the same link opens it again.
  if (location.hash.startsWith("#plate=")) history.replaceState(null, "", location.pathname);
  onClose?.();
  if (hadFocus) opener?.focus({ preventScroll: true });
}

function allowSaving(hasPreview = isPreviewed) {
  isPreviewed = hasPreview;
  // Not `disabled`, which would drop the focus and swallow an Enter typed a moment too early.
  save.setAttribute("aria-disabled", String(!isPreviewed || isSaving || Boolean(view.closed)));
}

function preview() {
  allowSaving(false);
  effects.setAttribute("aria-busy", "true");
  return fetchPreview();
}

const fetchPreview = latestOnly(async (isOvertaken) => {
  let [content, isSound] = [[element("p", { class: "muted" }, "Choose an action, to see what it would do.")], false];
  if (offered && action()) {
    if (!effects.children.length) effects.append(element("p", { class: "muted" }, "Working out what it would do…"));
    try {
      [content, isSound] = [
        effectsView(await ask(`${view.path}/preview`, { decisions: proposal(), shown: view.shown })),
        true,
      ];
    } catch (error) {
      content = [refusalNotice(error)];
    }
  }
  if (isOvertaken()) return;
  effects.replaceChildren(...(offered?.actions.length ? content : []));
  effects.removeAttribute("aria-busy");
  allowSaving(isSound);
});

async function submit(event) {
  event.preventDefault();
  if (isSaving || view.closed) return;
  const saving = offered;
  isSaving = true;
  allowSaving();
  try {
    // Nothing is saved whose effect could not be shown.
    if (!isPreviewed) await preview();
    if (!isPreviewed || offered !== saving) return;
    await saveDecisions(proposal(), reason.value, by.value);
    // What was selected meanwhile is not saved, and stays.
    if (offered === saving) close();
  } catch (error) {
    messages.replaceChildren(refusalNotice(error));
    if (error instanceof Refusal && error.changes.length) {
      document.dispatchEvent(new Event("view-renewed"));
      if (offered) await preview();
    }
  } finally {
    isSaving = false;
    allowSaving();
  }
}
