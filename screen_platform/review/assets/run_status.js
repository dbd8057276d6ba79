// A line that says whether the results shown are the latest, and follows the run that makes new ones.

import { element } from "../../report/assets/dom.js";
import { isReaderBusy, keptAcrossReload, reloadInPlace } from "./place.js";
import { ask, latestOnly, Refusal, view } from "./server.js";

const [FOLLOWING_MS, IDLE_MS, SHOWN_MS] = [1000, 5000, 8000];
const SENTENCES = {
  behind: "The screen's files have changed. Waiting for a run…",
  due: "Starting a run…",
  running: "The screen is being run…",
  unreachable: "The screen will be run once Dagster answers.",
};
const OUTDATED = view.edition ? "These results are out of date. " : "";

const line = document.body.appendChild(element("div", { class: "run-status", role: "status" }));
let [hasSaved, isFollowing, timer, said] = [false, false, 0, ""];
let isJustPublished = Boolean(keptAcrossReload("published", () => hasSaved));

// One's own decisions do not make a page stale, even if it is reloaded before they are published.
const OWN = `screen-platform version ${view.screen} ${view.edition}`;
view.version = sessionStorage.getItem(OWN) ?? view.version;

function say(phase, tone, text, ...controls) {
  if (said === phase + text) return;
  said = phase + text;
  line.dataset.phase = phase;
  line.replaceChildren(text ? element("p", { class: tone }, element("span", {}, text), controls) : "");
}

function show({ phase, edition, run_url, cause }) {
  const run = run_url && element("a", { href: run_url }, "See the run");
  const saved = hasSaved ? "Saved. " : OUTDATED;
  const isNewer = edition !== view.edition;
  const reloader = (label) => element("button", { type: "button", class: "button", onclick: reloadInPlace }, label);
  if (phase === "failed") {
    const text = `${hasSaved ? saved : ""}${OUTDATED}The run failed: ${cause}`;
    return say(phase, "fail", text, run, isNewer && reloader("Reload"));
  }
  if (phase !== "current") return say(phase, "warn", saved + SENTENCES[phase], run);
  if (!isNewer && cause) return say(phase, "fail", cause);
  if (!isNewer) return say(phase, "pass", isJustPublished ? "Published. These are the new results." : "");
  if ((hasSaved || !view.edition) && !isReaderBusy()) return reloadInPlace();
  say("newer", "pass", "New results are published.", reloader("Show them"));
}

const look = latestOnly(async (isOvertaken) => {
  clearTimeout(timer);
  try {
    const progress = await ask(`${view.path}/progress${isFollowing ? "?following" : ""}`);
    if (isOvertaken()) return;
    isFollowing = progress.phase !== "current";
    show(progress);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say("silent", "fail", error.message);
  }
  const isSoon = ["due", "running", "behind"].includes(line.dataset.phase);
  if (!document.hidden) timer = setTimeout(look, isSoon ? FOLLOWING_MS : IDLE_MS);
});

document.addEventListener("decisions-saved", () => {
  [hasSaved, isFollowing, isJustPublished] = [true, true, false];
  sessionStorage.setItem(OWN, view.version);
  show({ phase: "due", edition: view.edition, run_url: null, cause: null });
  look();
});
document.addEventListener("visibilitychange", () => document.hidden || look());
setTimeout(() => {
  isJustPublished = false;
}, SHOWN_MS);
look();
