// One run as it goes: its task tree, what it needs from a person, its results and its cost.

import { ApiError, get, send } from "../api.js";
import { fill, h, repeat } from "../dom.js";
import { duration, number, size, time } from "../format.js";
import { markdown } from "../markdown.js";
import { attempt, button, card, confirm, field, loadInto, openDialog, problem, save, table } from "../widgets.js";
import { t } from "../words/index.js";
import { questionCard, writesCard } from "./person.js";
import { stateBadge } from "./state.js";

const [RUNNING_POLL_MILLIS, RESTING_POLL_MILLIS] = [1000, 5000];
/** The report has them all. */
const UNFINISHED_LISTED = 5;

/** @param {Visit} visit */
export function runView({ me, id, signal }) {
  const [words, path] = [t.teams, `/v1/runs/${encodeURIComponent(id)}`];
  const [title, state, about] = [h("h1", {}, words.title), h("span", { role: "status" }), h("span")];
  const [notice, parts] = [h("div", {}, h("p", { class: "loading" }, t.loading)), h("div", { class: "stack" })];
  /** What each part was drawn from. One that is unchanged is left alone, with whatever is typed in it. */
  const drawn = new Map();
  let [isRunning, commands] = [true, 0];

  /** @param {HTMLElement} place @param {unknown} facts @param {() => Child} draw */
  function update(place, facts, draw) {
    const json = JSON.stringify(facts);
    if (drawn.get(place) !== json) fill(place, draw());
    drawn.set(place, json);
  }

  const [actions, notes, questions, writes, results, tasks, cost] = Array.from({ length: 7 }, () => h("div"));
  actions.className = "actions";
  notes.className = questions.className = "stack";
  parts.append(actions, notes, questions, writes, results, tasks, cost);

  /** @param {Run} run */
  function show(run) {
    isRunning = run.state === "running";
    // While the run goes on, the tree says what is unfinished.
    const unfinished = isOpen(run.state) ? [] : run.unfinished.slice(0, UNFINISHED_LISTED).map(words.unfinished);
    const remarks = [run.state === "done" ? [] : (run.reason ?? []), run.diagnostics, unfinished].flat();
    update(title, run.outcome, () => run.outcome);
    update(state, run.state, () => stateBadge(run.state));
    fill(about, [run.team, time(run.started), duration(run.seconds * 1000)].join(" · "));
    update(actions, [run.state, run.budget], () => controls(run, path, command));
    update(notes, remarks, () => remarks.map((remark) => h("p", { class: "notice" }, remark)));
    showQuestions(run.questions);
    update(
      writes,
      run.writes,
      () => run.writes.length > 0 && writesCard(run.writes, me.right === "read" ? null : command),
    );
    update(results, run.results, () => run.results.length > 0 && resultsCard(run.results, path));
    update(tasks, run.tasks, () => run.tasks.length > 0 && tasksCard(run.tasks));
    update(cost, [run.cost, run.budget], () => run.cost.length > 0 && costCard(run));
    parts.hidden = false;
    fill(notice);
  }

  /** One at a time, so that a new question does not clear the answer being written to another. @param {Clarification[]} open */
  function showQuestions(open) {
    const ids = open.map(({ id }) => `question-${id}`);
    for (const shown of [...questions.children]) if (!ids.includes(shown.id)) shown.remove();
    open.forEach((question, index) => {
      if (questions.querySelector(`#${ids[index]}`)) return;
      questions.append(Object.assign(questionCard(question, command), { id: ids[index] }));
    });
  }

  /** @type {Command} */
  async function command(name, json) {
    const run = await (await send("POST", `${path}/${name}`, { json })).json();
    commands++;
    show(run);
  }

  async function poll() {
    const before = commands;
    try {
      const run = await get(path, { signal });
      // A command's reply that came meanwhile is newer.
      if (before === commands) show(run);
    } catch (error) {
      isRunning = false;
      // What the user may no longer see does not stay on the screen.
      parts.hidden = error instanceof ApiError && [403, 404].includes(error.status);
      fill(notice, problem(error));
    }
  }

  repeat(signal, () => (isRunning ? RUNNING_POLL_MILLIS : RESTING_POLL_MILLIS), poll);
  const back = h("a", { href: "#/teams" }, `← ${words.runs}`);
  return h(
    "div",
    { class: "view run" },
    h("div", {}, back, title, h("p", { class: "about" }, state, about)),
    notice,
    parts,
  );
}

/** @param {Run["state"]} state */
function isOpen(state) {
  return state === "running" || state === "waiting";
}

/** @param {Run} run @param {string} path @param {Command} command */
function controls({ state, budget }, path, command) {
  const words = t.teams;
  const cancel = () => {
    const wording = { title: words.stop, body: h("p", {}, words.stopWarning), verb: words.stop, danger: true };
    confirm(wording, () => command("cancel", {}));
  };
  const canResume = state === "over_budget" || state === "suspended";
  const resume = () => {
    if (state === "suspended") return void attempt(() => command("resume", {}));
    const inputs = Object.keys(words.budget).map((name) => {
      return h("input", { type: "number", name, min: 0, required: true, value: budget[name] });
    });
    const body = [h("p", {}, words.resumeHint), inputs.map((input) => field(words.budget[input.name], input))];
    const chosen = () => Object.fromEntries(inputs.map(({ name, valueAsNumber }) => [name, valueAsNumber]));
    confirm({ title: words.resume, body, verb: words.resume }, () => command("resume", { budget: chosen() }));
  };
  const report = () => {
    const body = h("div", { class: "body prose" });
    openDialog("sheet", words.report, body);
    loadInto(body, async () => markdown((await get(`${path}/report`)).markdown));
  };
  return [
    button(words.report, report, { "data-key": "report" }),
    (isOpen(state) || canResume) && button(words.stop, cancel, { "data-key": "stop" }),
    canResume && button(words.resume, resume, { class: "primary" }),
  ];
}

/** @param {Run["results"]} results @param {string} path */
function resultsCard(results, path) {
  const items = results.map(({ name, size: bytes }) => {
    const download = async () =>
      save(await (await send("GET", `${path}/files/${encodeURIComponent(name)}`)).blob(), name);
    const link = button(name, () => attempt(download), { class: "link", "aria-label": t.teams.download(name) });
    return h("li", { class: "heading" }, link, h("small", {}, size(bytes)));
  });
  return card(t.teams.results, h("ul", { class: "rows" }, items));
}

/** @param {Task[]} tasks in tree order */
function tasksCard(tasks) {
  const root = h("ul", { class: "tree" });
  const lists = [root];
  for (const { depth, role, intent, status, attempt, summary, problem } of tasks) {
    const who = [role, attempt > 1 && t.how.attempt(attempt), summary].filter(Boolean).join(" · ");
    const text = h(
      "span",
      {},
      intent,
      h("small", {}, who),
      problem && h("small", { class: status !== "needs_person" && "reason" }, problem),
    );
    const children = h("ul");
    lists.length = Math.min(depth + 1, lists.length);
    lists.at(-1)?.append(h("li", {}, h("div", { class: "heading" }, text, stateBadge(status)), children));
    lists.push(children);
  }
  const done = tasks.filter(({ status }) => status === "done").length;
  const bar = h("progress", { max: tasks.length, value: done, "aria-label": t.teams.tasks });
  return card(t.teams.tasks, h("p", { class: "about" }, bar, `${done} / ${tasks.length}`), root);
}

/** @param {Run} run */
function costCard({ cost, tokens, budget }) {
  const words = t.teams.cost;
  const rows = cost.map((role) => [
    role.role,
    number(role.tasks),
    number(role.model_calls),
    role.unknown_tokens ? words.atLeast(number(role.tokens)) : number(role.tokens),
    number(role.tool_calls),
    duration(role.seconds * 1000),
    number(role.returned),
  ]);
  const used = h("small", {}, words.used(number(tokens), number(budget.tokens)));
  return card(words.title, table(words.title, words.columns, rows), used);
}
