// Talking to the review server. Paths start from the front page, as in `${view.path}/decisions`.

/**
 * What the server said of this page. `edition` names the results shown, `shown` the input that they came from, and
 * `version` the input that the reader knows of.
 * @type {{ root: string, dagster: string, user: string | null, suggestedUser: string, screen: string | null,
 *   path?: string, closed?: string | null, version?: string, shown?: string, edition?: string }}
 */
export const view = JSON.parse(document.getElementById("view").textContent);

/** Its message is for the reader. A stale view also has `changes`, in sentences. */
export class Refusal extends Error {
  constructor(status, { message, changes = [], version = null }) {
    super(message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()));
    this.status = status;
    this.changes = changes;
    this.version = version;
  }
}

/** A GET, or with `body` a POST. It throws a Refusal unless all went well. */
export async function fetched(path, body = undefined) {
  const sending = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(view.root + path, body === undefined ? {} : sending).catch(() => {
    throw new Refusal(0, { message: "The review server does not answer. Try again in a moment." });
  });
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type") === "application/json";
  const other = { message: `The request was refused (${response.status}). Reload the page.` };
  throw new Refusal(response.status, isOurs ? await response.json() : other);
}

export const ask = async (path, body = undefined) => (await fetched(path, body)).json();

/**
 * A function that runs `task`, never twice at once: calls that come meanwhile share one more run.
 * So a reader who drags or types is shown the latest state, and does not queue up requests.
 * @param {(isOvertaken: () => boolean) => Promise<void>} task
 */
export function latestOnly(task) {
  let [running, isWanted] = [null, false];
  async function run() {
    try {
      while (isWanted) {
        isWanted = false;
        await task(() => isWanted);
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    running ??= run();
    return running;
  };
}

const NAME = "screen-platform reviewer";

/** Who decides: the logged-in user, or else the name that was last typed in this browser. */
export const reviewer = () => view.user ?? localStorage.getItem(NAME) ?? view.suggestedUser;

export function rememberReviewer(by) {
  if (!view.user && by.trim()) localStorage.setItem(NAME, by.trim());
}

let lastSave = Promise.resolve();

/**
 * Saves all or none, after any save that is under way, and announces "decisions-saved" on the document.
 * A stale view is refused once: show the Refusal's `changes`, and the reader may then save again.
 * @param {object[]} decisions Each has columns of decisions.csv.
 */
export function saveDecisions(decisions, reason, by = reviewer()) {
  const seen = nRefusals;
  const saving = lastSave.then(() => saveNow({ decisions, reason, by }, seen));
  lastSave = saving.catch(() => {});
  return saving;
}

let nRefusals = 0;
let lastRefusal = null;

async function saveNow(said, seen) {
  // It was asked for before the reader could see what had changed.
  if (seen !== nRefusals) throw lastRefusal;
  rememberReviewer(said.by);
  try {
    const saved = await ask(`${view.path}/decisions`, { ...said, version: view.version, shown: view.shown });
    view.version = saved.version;
    document.dispatchEvent(new CustomEvent("decisions-saved", { detail: saved }));
    return saved;
  } catch (error) {
    if (error instanceof Refusal && error.version) {
      [view.version, lastRefusal] = [error.version, error];
      nRefusals += 1;
    }
    throw error;
  }
}

/** Each says whether the reader is in the middle of something. While one does, new results wait for a click. */
export const busyChecks = [];
