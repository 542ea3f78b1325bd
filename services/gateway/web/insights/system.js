// Agents, replicas and queues, kept up to date.

import { get } from "../api.js";
import { h, repeat } from "../dom.js";
import { number } from "../format.js";
import { badge, card, loadInto, table } from "../widgets.js";
import { t } from "../words/index.js";

const POLL_MILLIS = 5000;

/** @param {AbortSignal} signal */
export function systemCard(signal) {
  const [words, place] = [t.insights.system, h("div", { class: "stack" })];
  async function load() {
    /** @type {SystemStatus} */
    const { roles, queues, dead_letters, version, backend } = await get("/v1/status", { signal });
    const agents = roles.map(({ role, replicas, ready, backlog }) => [
      t.agents[role] ?? role,
      badge(`${ready} / ${replicas}`, !ready ? "bad" : ready < replicas ? "busy" : "good"),
      number(backlog),
    ]);
    const work = queues.map(({ name, backlog }) => [words.queues[name] ?? name, number(backlog)]);
    work.push([words.deadLetters, number(dead_letters)]);
    const tables = [
      table(words.agent, [words.agent, words.replicas, words.waiting], agents),
      table(words.queue, [words.queue, words.waiting], work),
    ];
    return [
      h("div", { class: "pair" }, tables),
      h("small", {}, `ibid ${version} · ${words.backends[backend] ?? backend}`),
    ];
  }
  const refresh = () => loadInto(place, load);
  repeat(signal, () => POLL_MILLIS, refresh);
  return card(words.title, place);
}
