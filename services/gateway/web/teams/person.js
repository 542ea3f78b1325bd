// What a run needs from a person: answers to its questions, and decisions on its staged writes.

import { h } from "../dom.js";
import { attempt, button, card, field, form } from "../widgets.js";
import { t } from "../words/index.js";
import { stateBadge } from "./state.js";

/** @param {Clarification} question @param {Command} command */
export function questionCard({ id, task, text, can_accept }, command) {
  const words = t.teams.question;
  const [box, failure] = [h("textarea", { rows: 2, required: true }), h("div")];
  const settle = (/** @type {"accept" | "skip"} */ action) =>
    button(words[action], () => attempt(() => command("reply", { question: id, action })));
  const submitter = h("button", { class: "primary" }, words.send);
  const actions = h("div", { class: "actions" }, submitter, can_accept && settle("accept"), settle("skip"));
  const submit = () => command("reply", { question: id, text: box.value });
  const asked = h("p", { class: "asked" }, text);
  const element = card(words.title(task), form(failure, submit, asked, field(words.label, box), failure, actions));
  element.classList.add("attention");
  return element;
}

/** @param {StagedWrite[]} writes @param {Command | null} command null if the user may not decide */
export function writesCard(writes, command) {
  const words = t.teams.writes;
  const pending = writes.filter(({ status }) => status === "pending").map(({ handle }) => handle);
  /** @param {string[]} handles @param {{approve: string, refuse: string}} labels */
  const decide = (handles, labels) =>
    command &&
    h(
      "div",
      { class: "actions" },
      button(labels.approve, () => attempt(() => command("approve", { approve: handles })), { class: "primary" }),
      button(labels.refuse, () => attempt(() => command("approve", { refuse: handles }))),
    );
  const items = writes.map(({ handle, tool, arguments: given, after, status, result }) => {
    const isPending = status === "pending";
    // In full, since this is what the person is asked to approve.
    const values = Object.entries(given).map(([name, value]) => [
      h("dt", {}, name),
      h("dd", {}, h("pre", {}, typeof value === "string" ? value : JSON.stringify(value, null, 2))),
    ]);
    const name = h(
      "span",
      {},
      h("b", {}, tool),
      h("small", {}, handle, after.length > 0 && ` · ${words.after(after.join(", "))}`),
    );
    return h(
      "li",
      { class: "stack" },
      h("div", { class: "heading" }, name, stateBadge(isPending ? "undecided" : status)),
      h("details", { open: isPending }, h("summary", {}, words.arguments), h("dl", {}, values)),
      result && h("p", { class: "quiet" }, result),
      isPending && decide([handle], words.one),
    );
  });
  const about = pending.length > 0 && h("p", { class: "quiet" }, command ? words.about : words.notYours);
  const element = card(
    words.title,
    about,
    h("ul", { class: "rows" }, items),
    pending.length > 1 && decide(pending, words.all),
  );
  element.classList.toggle("attention", pending.length > 0);
  return element;
}
