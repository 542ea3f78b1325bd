// One conversation: its turns, and the box to write in.

import { ApiError, ask, get } from "../api.js";
import { fill, h, randomId } from "../dom.js";
import { icon } from "../icons.js";
import { button, problem } from "../widgets.js";
import { t } from "../words/index.js";
import { answer } from "./answer.js";
import { conversationHash, conversationPath, conversationsChanged } from "./conversations.js";
import { votesOn } from "./feedback.js";

/** What was typed and not sent, which outlasts a look at another view. */
let unsent = "";

/** @param {Visit} visit */
export function askView({ me, id, signal }) {
  const conversation = id || randomId();
  const [opening, turns] = [h("div", { class: "opening" }), h("div", { class: "turns" })];
  const announcer = h("p", { class: "unseen", role: "status" });
  const box = h("textarea", { rows: 1, autofocus: true, "aria-label": t.ask.label, placeholder: t.ask.placeholder });
  const action = h("button", { class: "primary square" });
  /** @type {AbortController | null} */
  let asking = null;

  const setAsking = (/** @type {AbortController | null} */ controller) => {
    asking = controller;
    action.ariaLabel = action.title = asking ? t.ask.stop : t.ask.send;
    fill(action, icon(asking ? "stop" : "send"));
  };
  const setText = (/** @type {string} */ text) => {
    if (box.value !== text) box.value = text;
    unsent = text;
    box.style.height = "";
    if (text) box.style.height = `${box.scrollHeight}px`;
  };
  const addTurn = (/** @type {string} */ text) => {
    const body = h("div", { class: "reply" });
    turns.querySelector(".consent")?.remove();
    turns.append(h("article", { class: "turn" }, h("h2", { class: "question" }, text), body));
    return body;
  };

  /** Leaving the view does not stop it: the reply is there on return. @param {string} text @param {HTMLElement} body */
  async function send(text, body) {
    const [controller, steps] = [new AbortController(), h("ol", { class: "steps", "aria-label": t.ask.progress })];
    const onStep = (/** @type {Step} */ { agent, attempt }) => {
      const doing = agent === "retriever" && attempt > 1 ? t.ask.searchingAgain : (t.ask.doing[agent] ?? agent);
      steps.append(h("li", {}, doing));
      fill(announcer, doing);
    };
    setAsking(controller);
    fill(body, steps);
    body.parentElement?.scrollIntoView({ block: "start" });
    try {
      const reply = await ask({ text, conversation }, onStep, controller.signal);
      fill(body, answer(reply), reply.status === "needs_confirmation" && consent(say));
      fill(announcer, body.querySelector(".prose")?.textContent);
      body.parentElement?.scrollIntoView({ block: "start" });
      if (!signal.aborted) history.replaceState(null, "", conversationHash(conversation));
      else if (location.hash === conversationHash(conversation)) dispatchEvent(new Event("hashchange"));
      conversationsChanged();
    } catch (error) {
      fill(announcer);
      const again = () => asking || send(text, body);
      fill(body, controller.signal.aborted ? h("p", { class: "quiet" }, t.ask.stopped) : problem(error, again));
    }
    setAsking(null);
  }

  /** @param {string} text */
  function say(text) {
    if (asking) return;
    fill(opening, h("h1", { class: "unseen" }, t.ask.title));
    send(text, addTurn(text));
    if (matchMedia("(pointer: fine)").matches) box.focus();
    else box.blur();
  }

  const submit = () => {
    const text = box.value.trim();
    if (!text || asking || turns.ariaBusy) return;
    setText("");
    say(text);
  };
  box.addEventListener("input", () => setText(box.value));
  box.addEventListener("keydown", (event) => {
    // Safari ends the composition before it sends the Enter that chose the word, and marks that one with code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    submit();
  });
  action.addEventListener("click", () => (asking ? asking.abort() : submit()));

  async function restore() {
    fill(opening, h("h1", { class: "unseen" }, t.ask.title));
    turns.ariaBusy = "true";
    try {
      /** @type {{turns: {text: string, reply: Reply | null}[]}} */
      const stored = await get(conversationPath(id), { signal });
      const votes = await votesOn(stored.turns.flatMap(({ reply }) => reply?.id || []));
      for (const { text, reply } of stored.turns) {
        fill(addTurn(text), reply ? answer(reply, votes.get(reply.id)) : h("p", { class: "notice" }, t.ask.withheld));
      }
      const isAwaited = stored.turns.at(-1)?.reply?.status === "needs_confirmation";
      if (isAwaited) turns.lastElementChild?.querySelector(".reply")?.append(consent(say));
      turns.lastElementChild?.scrollIntoView({ block: "start" });
    } catch (error) {
      const isGone = error instanceof ApiError && error.status === 404;
      opening.append(isGone ? h("p", { class: "notice" }, t.ask.gone) : problem(error, restore));
    }
    turns.ariaBusy = null;
  }

  async function welcome() {
    const greeting = h("div", { class: "welcome" }, h("h1", {}, t.ask.welcome), h("p", {}, t.ask.promise));
    fill(opening, greeting);
    /** @type {DocumentList | null} */
    const list = await get("/v1/documents", { query: { limit: 1 }, signal }).catch(() => null);
    if (list?.total === 0) fill(greeting, howToBegin(me));
  }

  setAsking(null);
  queueMicrotask(() => setText(unsent));
  if (id) restore();
  else welcome();
  const composer = h("div", { class: "composer" }, h("div", {}, box, action), h("small", {}, t.ask.hint));
  return h("div", { class: "ask" }, opening, turns, composer, announcer);
}

/** @param {(text: string) => void} say */
function consent(say) {
  const choices = [t.ask.yes, t.ask.no].map((word) => button(word, () => say(word)));
  return h("div", { class: "consent actions" }, choices);
}

/** @param {Me} me */
function howToBegin(me) {
  const words = t.ask.begin;
  if (me.right === "read") return [h("h1", {}, words.nothingYet), h("p", {}, words.askAnAdmin)];
  return [
    h("h1", {}, words.title),
    h("p", {}, words.body),
    h("a", { class: "button primary", href: "#/documents" }, icon("upload"), t.documents.add),
    h("p", { class: "quiet" }, words.terminal, h("code", {}, "ibid add ~/handbook")),
  ];
}
