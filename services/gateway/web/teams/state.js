// The state of a run, a task or a write, as a badge.

import { badge } from "../widgets.js";
import { t } from "../words/index.js";

const BUSY = ["running", "in_review", "waiting", "needs_person", "committing", "stalled", "undecided"];
const BAD = ["failed", "over_budget", "suspended", "lost", "unknown"];

/** @param {string} state */
export function stateBadge(state) {
  const tone = state === "done" ? "good" : BUSY.includes(state) ? "busy" : BAD.includes(state) ? "bad" : "plain";
  return badge(t.teams.states[state] ?? state, tone);
}
