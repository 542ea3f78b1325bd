// The documents: adding them, and the list.

import { get } from "../api.js";
import { fill, h, repeat } from "../dom.js";
import { groups } from "../format.js";
import { icon } from "../icons.js";
import { attempt, button, confirm, field, problem, toast } from "../widgets.js";
import { t } from "../words/index.js";
import { someNames } from "./changes.js";
import { chosenFiles, droppedFiles } from "./files.js";
import { documentTable } from "./list.js";
import { enqueue, uploadPanel } from "./uploads.js";

const POLL_MILLIS = 2000;
/** New versions and readers move no count. */
const POLLS_PER_RELOAD = 5;

/** @param {Visit} visit */
export function documentsView({ me, signal }) {
  const mayWrite = me.right !== "read";
  const [table, notice] = [
    documentTable(mayWrite ? reload : undefined),
    h("div", {}, h("p", { class: "loading" }, t.loading)),
  ];
  /** @type {StoredDocument[] | null} */
  let shown = null;
  let [loads, polls, unfinished] = [0, 0, 0];

  async function reload() {
    const turn = ++loads;
    try {
      const documents = await listAll(signal);
      if (turn !== loads) return;
      shown = documents;
      unfinished = documents.filter(({ status }) => status === "pending" || status === "searchable").length;
      table.show(documents);
      fill(notice);
    } catch (error) {
      if (turn === loads) fill(notice, problem(error, reload));
    }
  }

  /** The list is mostly fetched again only when its counts have moved, and the longer it is the less often. */
  async function poll() {
    if (!shown || unfinished || ++polls % POLLS_PER_RELOAD === 0) return reload();
    /** @type {DocumentList | null} */
    const now = await get("/v1/documents", { query: { limit: 1 }, signal }).catch(() => null);
    if (now && (now.total !== shown.length || now.unfinished)) await reload();
  }
  repeat(signal, () => (unfinished ? 1 : 3) * POLL_MILLIS + (shown?.length ?? 0) / 2, poll);

  const view = h("div", { class: "view" }, h("h1", {}, t.documents.title));
  if (mayWrite) view.append(dropZone(signal), uploadPanel(signal, reload));
  view.append(table.element, notice);
  return view;
}

/** @param {AbortSignal} [signal] */
async function listAll(signal) {
  const parts = [];
  for (let after = null; !parts.length || after;) {
    /** @type {DocumentList} */
    const list = await get("/v1/documents", { query: { limit: 10_000, after }, signal });
    parts.push(list.documents);
    after = list.next;
  }
  return parts.flat();
}

/** Files may be dropped anywhere on the page. @param {AbortSignal} signal */
function dropZone(signal) {
  const words = t.documents.upload;
  const [folder, readers] = [h("input"), h("input")];

  /** @param {import("./files.js").Chosen[]} files */
  async function add(files) {
    if (!files.length) return toast(words.nothing);
    const parts = folder.value.split("/").map((part) => part.trim());
    const named = (/** @type {string} */ name) => [...parts, name].filter(Boolean).join("/").normalize();
    const uploads = files.map(({ name, file }) => ({ name: named(name), file, readers: groups(readers.value) }));
    const taken = new Set((await listAll()).filter(({ status }) => status !== "failed").map(({ name }) => name));
    const replaced = uploads.filter(({ name }) => taken.has(name));
    const body = [someNames(replaced), h("p", {}, words.replaceWarning)];
    const wording = { title: words.replaceTitle(replaced.length), body, verb: words.replace };
    if (!replaced.length || (await confirm(wording))) enqueue(uploads);
  }

  /** @param {string} label @param {boolean} webkitdirectory */
  function picker(label, webkitdirectory) {
    const input = h("input", { type: "file", multiple: true, webkitdirectory, hidden: true });
    input.addEventListener("change", () => {
      const files = chosenFiles(input.files);
      input.value = "";
      attempt(() => add(files));
    });
    return [button(label, () => input.click(), { class: !webkitdirectory && "primary" }), input];
  }

  const zone = h(
    "section",
    { class: "drop", "aria-label": t.documents.add },
    h("div", { class: "invitation" }, icon("upload"), h("p", {}, h("b", {}, words.drop), h("small", {}, words.kinds))),
    h("div", { class: "actions" }, picker(words.files, false), picker(words.folder, true)),
    h(
      "details",
      {},
      h("summary", {}, words.options),
      h(
        "div",
        { class: "pair" },
        field(words.into, folder, words.intoHint),
        field(t.documents.columns.readers, readers, words.readersHint),
      ),
    ),
  );
  const hasFiles = (/** @type {DragEvent} */ event) => !!event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => zone.classList.toggle("over", hasFiles(event)), { signal });
  addEventListener("dragleave", () => zone.classList.remove("over"), { signal });
  const onDrop = (/** @type {DragEvent} */ event) => {
    zone.classList.remove("over");
    const files = event.dataTransfer && hasFiles(event) && droppedFiles(event.dataTransfer);
    if (files) attempt(() => files.then(add));
  };
  addEventListener("drop", onDrop, { signal });
  return zone;
}
