// Changes to documents, each confirmed first.

import { ApiError, documentPath, send } from "../api.js";
import { h } from "../dom.js";
import { groups } from "../format.js";
import { confirm, field, toast } from "../widgets.js";
import { t } from "../words/index.js";

const NAMED = 5;
const AT_ONCE = 4;

/** The first few names, and how many more there are. @param {{name: string}[]} documents */
export function someNames(documents) {
  const items = documents.slice(0, NAMED).map(({ name }) => h("li", {}, name));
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

/** @param {StoredDocument[]} documents @param {() => unknown} changed */
export function changeReaders(documents, changed) {
  const present = new Set(documents.map(({ readers }) => readers.join(", ")));
  const input = h("input", { autofocus: true, required: true, value: present.size === 1 && [...present][0] });
  // Opening a document to all is a choice of its own, and never what an empty box comes to.
  const everyone = h("input", { type: "checkbox" });
  everyone.addEventListener("change", () => (input.disabled = everyone.checked));
  const body = [
    someNames(documents),
    present.size > 1 && h("p", { class: "notice" }, t.documents.mixedReaders),
    field(t.documents.columns.readers, input, t.documents.readersHint),
    h("label", { class: "check" }, everyone, t.documents.openToAll),
  ];
  const change = async (/** @type {string} */ name) => {
    const readers = everyone.checked ? [] : groups(input.value);
    if (!readers.length && !everyone.checked) throw new Error(t.documents.noReaders);
    await send("POST", "/v1/readers", { json: { name, readers } });
  };
  return forEach(documents, { title: t.documents.changeReaders, body, verb: t.save }, changed, change);
}

/**
 * Stops at the first failure, or when the dialog is closed. Trying again goes on with what is left.
 * @param {StoredDocument[]} documents @param {Parameters<typeof confirm>[0]} wording
 * @param {() => unknown} changed @param {(name: string) => Promise<unknown>} change
 */
function forEach(documents, wording, changed, change) {
  const left = documents.map(({ name }) => name);
  const bar = h("progress", { max: left.length, value: 0, hidden: true, "aria-label": wording.title });
  const unlessGone = (/** @type {unknown} */ error) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  };
  return confirm({ ...wording, body: [wording.body, bar] }, async () => {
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
