// What waits for a person, screen by screen.

import { groupBy } from "../../../report/assets/data.js";
import { element } from "../../../report/assets/dom.js";
import { addressOf } from "../../../report/assets/links.js";
import { counted, formatCount } from "../../../report/assets/text.js";
import { screenLink } from "./screen_links.js";

const KINDS = {
  failed: { tone: "fail", title: (n) => `${counted(n, "plate")} failed QC` },
  second_read: { tone: "warn", title: (n) => `${counted(n, "plate")} read again` },
  held: { tone: "warn", title: (n) => `${counted(n, "plate")} held back` },
  rejected: { tone: "fail", title: (n) => `${counted(n, "plate")} rejected` },
  refused: { tone: "fail", title: (n) => `${counted(n, "error")} in the files` },
  curves: { tone: "warn", title: (n) => counted(n, "doubtful curve") },
};
const MOST_CAUSES = 3;

function task(screen, { kind, count, examples }) {
  const causes = [...groupBy(examples, ["why"]).values()].slice(0, MOST_CAUSES);
  const plateLink = ({ plate }) => plate != null && [screenLink(screen, addressOf("plate", plate), plate), " "];
  const lines = causes.map((same) => element("li", {}, same.map(plateLink), same[0].why));
  const rest = count - causes.flat().length;
  if (kind === "curves") lines.push(element("li", {}, screenLink(screen, "#curves", "Review the curves")));
  else if (rest) lines.push(element("li", {}, screenLink(screen, "", `and ${formatCount(rest)} more`)));
  const { tone, title } = KINDS[kind];
  return [
    element("dt", {}, element("span", { class: `badge ${tone}` }, title(count))),
    element("dd", {}, element("ul", {}, lines)),
  ];
}

export const taskCards = (screens) =>
  screens.map(({ screen, tasks }) =>
    element(
      "article",
      {},
      element("h3", { class: "screen-name" }, screenLink(screen, "", screen)),
      element(
        "dl",
        {},
        tasks.map((one) => task(screen, one)),
      ),
    ),
  );
