// Changes to documents, each confirmed first.

import { ApiError, documentPath, send } from "../api.js";
import { h } from "../dom.js";
import { confirm, toast } from "../widgets.js";
import { t } from "../words/index.js";

const NAMED = 5;
const AT_ONCE = 4;

/**
 * The first few names, and how many more there are.
 * @template {{name: string}} D
 * @param {D[]} documents @param {(document: D) => Child} [note] what to say under each
 */
export function someNames(documents, note) {
  const items = documents.slice(0, NAMED).map((one) => h("li", {}, one.name, note && h("small", {}, note(one))));
  if (documents.length > NAMED) items.push(h("li", { class: "quiet" }, t.documents.andMore(documents.length - NAMED)));
  return h("ul", { class: "names" }, items);
}

/** @param {StoredDocument[]} documents @param {() => unknown} changed */
export async function deleteDocuments(documents, changed) {
  const body = [someNames(documents), h("p", {}, t.documents.deleteWarning)];
  const wording = { title: t.documents.deleteTitle(documents.length), body, verb: t.delete, danger: true };
  const done = await forEach(documents, wording, changed, (name) => send("DELETE", documentPath(name)));
  if (done) toast(t.documents.deleted(documents.length));
  return done;
}

/**
 * Stops at the first failure, or when the dialog is closed. Trying again goes on with what is left.
 * @param {StoredDocument[]} documents @param {Parameters<typeof confirm>[0]} wording
 * @param {() => unknown} changed @param {(name: string) => Promise<unknown>} change
 * @param {() => Promise<boolean>} [prepare] says whether to go on. The change may then be another, so all get it anew
 */
export function forEach(documents, wording, changed, change, prepare) {
  const names = documents.map(({ name }) => name);
  let left = [...names];
  const bar = h("progress", { max: left.length, value: 0, hidden: true, "aria-label": wording.title });
  const unlessGone = (/** @type {unknown} */ error) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  };
  return confirm({ ...wording, body: [wording.body, bar] }, async () => {
    if (prepare) {
      if (!(await prepare())) return false;
      [left, bar.value] = [[...names], 0];
    }
    bar.hidden = documents.length <= AT_ONCE;
    try {
      while (left.length && bar.isConnected) {
        await Promise.all(left.slice(0, AT_ONCE).map((name) => change(name).catch(unlessGone)));
        bar.value += left.splice(0, AT_ONCE).length;
      }
    } finally {
      changed();
    }
  });
}
