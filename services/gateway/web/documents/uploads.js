// The queue of uploads. It goes on while the user looks at other views.

import { documentPath, send } from "../api.js";
import { fill, h } from "../dom.js";
import { button, messageOf } from "../widgets.js";
import { t } from "../words/index.js";

/** A browser opens six connections to a host, and questions need one too. */
const AT_ONCE = 3;
const FAILURES_LISTED = 100;

/** @typedef {import("./plan.js").Upload} Upload */

/** @type {Upload[]} */
let waiting = [];
/** @type {Set<Upload>} */
const sending = new Set();
/** @type {{upload: Upload, error: unknown}[]} */
let failed = [];
let added = 0;
const changes = new EventTarget();

addEventListener("beforeunload", (event) => sending.size && event.preventDefault());
// Otherwise the question above would let a tab outlive the sign-out.
addEventListener("ibid-signed-out", () => {
  waiting = [];
  sending.clear();
});

/** Those that have failed, are being sent or wait. */
export function unfinishedUploads() {
  return [...failed.map(({ upload }) => upload), ...sending, ...waiting];
}

/** They take the place of failures of the same file or name. @param {Upload[]} uploads */
export function enqueue(uploads) {
  const again = new Set(uploads.flatMap(({ name, file }) => [name, file]));
  failed = failed.filter(({ upload }) => !again.has(upload.name) && !again.has(upload.file));
  waiting = [...uploads].reverse().concat(waiting);
  advance();
}

function advance() {
  for (let upload; sending.size < AT_ONCE && (upload = waiting.pop());) put(upload);
  changes.dispatchEvent(new Event("change"));
}

/** @param {Upload} upload */
async function put(upload) {
  sending.add(upload);
  const { name, file, readers, own } = upload;
  // An empty `readers` would open the document to everyone.
  const query = { readers: (own && readers.join()) || null, modified: Math.floor(file.lastModified / 1000) };
  await send("PUT", documentPath(name), { query, body: file }).then(
    () => added++,
    (error) => failed.push({ upload, error }),
  );
  sending.delete(upload);
  advance();
}

function clear() {
  [failed, added] = [[], 0];
  advance();
}

function cancel() {
  waiting = [];
  advance();
}

/**
 * Progress and failures.
 * @param {AbortSignal} signal @param {() => unknown} onIdle called when the queue empties
 * @param {(failed: Upload[]) => Promise<unknown>} onRetry
 */
export function uploadPanel(signal, onIdle, onRetry) {
  const words = t.documents.upload;
  const [summary, actions, rest] = [h("b", { role: "status" }), h("div", { class: "actions" }), h("div")];
  const panel = h("div", { class: "card uploads" }, h("div", { class: "heading" }, summary, actions), rest);
  const stop = button(t.cancel, cancel);
  let isRetrying = false;
  const retry = async () => {
    if (isRetrying) return;
    isRetrying = true;
    await onRetry(failed.map(({ upload }) => upload));
    isRetrying = false;
  };
  const show = () => {
    const done = added + failed.length;
    const total = done + sending.size + waiting.length;
    panel.hidden = total === 0;
    const text = sending.size ? words.adding(total) : words.added(added, failed.length);
    if (summary.textContent !== text) fill(summary, text);
    if (!sending.size) fill(actions, failed.length > 0 && button(t.tryAgain, retry), button(t.dismiss, clear));
    else if (!waiting.length) fill(actions);
    else if (!stop.isConnected) fill(actions, stop);
    const failures = failed.slice(0, FAILURES_LISTED).map(({ upload, error }) => {
      return h("li", {}, h("b", {}, upload.name), messageOf(error));
    });
    if (failed.length > FAILURES_LISTED)
      failures.push(h("li", {}, t.documents.andMore(failed.length - FAILURES_LISTED)));
    const current = [...sending].map(({ name }) => name).join(", ");
    fill(
      rest,
      sending.size > 0 && h("progress", { max: total, value: total > 1 && done, "aria-label": text }),
      sending.size > 0 && h("small", {}, `${done} / ${total} · ${current}`),
      failures.length > 0 && h("ul", { class: "failures", tabindex: 0, "aria-label": words.failures }, failures),
    );
  };
  changes.addEventListener("change", show, { signal });
  changes.addEventListener("change", () => sending.size || onIdle(), { signal });
  show();
  return panel;
}
