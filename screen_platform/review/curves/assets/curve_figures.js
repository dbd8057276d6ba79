// What is written beside a curve: its name, its results before and after, and the decisions on it.

import { reviewBadge, unitText } from "../../../report/assets/curve_cards.js";
import { element } from "../../../report/assets/dom.js";
import { addressOf } from "../../../report/assets/links.js";
import { badge } from "../../../report/assets/table.js";
import { contextName, formatDose, formatNumber } from "../../../report/assets/text.js";
import { termsOfView } from "./curve_canvas.js";

const NONE = "–";
export const inWords = (name) => name.replaceAll("_", " ");

/** A lapsed approval has a badge of its own. */
export const doubtsOf = ({ doubts }) =>
  (doubts?.split("; ") ?? []).filter((doubt) => doubt !== "approval_lapsed").map(inWords);

export function titleOf({ fit }) {
  return [
    element("h3", {}, element("a", { class: "subject", href: addressOf("treatment", fit.treatment) }, fit.treatment)),
    element("span", { class: "muted" }, contextName(fit)),
    element(
      "span",
      { class: "flags" },
      reviewBadge(fit),
      doubtsOf(fit).map((doubt) => badge(doubt, fit.needs_review ? "warn" : "info")),
    ),
  ];
}

function figures(view) {
  const { fit } = view;
  const { potency } = termsOfView(view);
  const [midpoint, plateau] = "gr50" in fit ? ["gec50", "gr_inf"] : ["ec50", "plateau"];
  const limits = [fit[`${potency}_low`], fit[`${potency}_high`]];
  const number = (value) => (value == null ? null : formatNumber(value));
  const dose = (name) =>
    fit[`${name}_or_bound`] ?? (fit[name] && `${formatDose(fit[name])} ${unitText(fit.dose_unit)}`);
  return Object.entries({
    [potency.toUpperCase()]: dose(potency),
    "95% interval": fit[potency] && limits.map((limit) => (limit == null ? "open" : formatDose(limit))).join(" to "),
    [midpoint.toUpperCase()]: dose(midpoint),
    Baseline: number(fit.baseline),
    Plateau: number(fit[plateau]),
    "Hill slope": number(fit.hill),
    "Sigmoid’s r²": number(fit.r2),
    "Wells fitted": `${fit.n_wells - fit.n_set_aside}`,
    Class: fit.curve_class && inWords(fit.curve_class) + (fit.automatic_class ? " (decided)" : ""),
  });
}

/** The rows of a table with a column for `saved`, and one for `shown` if that is another. */
export function figureRows(saved, shown) {
  const after = shown === saved ? null : figures(shown);
  const heading = (text) => element("th", { scope: "col" }, text);
  const rows = figures(saved).map(([name, value], i) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      element("td", {}, value ?? NONE),
      after && element("td", { class: after[i][1] !== value && "changed" }, after[i][1] ?? NONE),
    ),
  );
  return [element("tr", {}, element("td"), heading("As saved"), after && heading("If saved")), ...rows];
}

/** `revoked` has the ids that are about to be. Without `onRevoke` nothing can be. */
export function historyOf({ decisions }, revoked, onRevoke) {
  return decisions.toReversed().map(({ id, words, by, date, reason, mistake, holds }) => {
    const signature = [by, date?.slice(0, 16).replace("T", " "), reason].filter(Boolean).join(" · ");
    const note = mistake ? `Not followed: ${mistake}` : !holds && "No longer holds, or is about the other fit.";
    const button = {
      type: "button",
      class: "button",
      "aria-label": `Revoke ${words}`,
      "aria-pressed": `${revoked.has(id)}`,
      disabled: !onRevoke,
      onclick: () => onRevoke(id),
    };
    return element(
      "li",
      {},
      element(
        "span",
        {},
        element("strong", {}, words),
        element("span", { class: "muted" }, ` ${signature}`, note && ` · ${note}`),
      ),
      element("button", button, "Revoke"),
    );
  });
}
