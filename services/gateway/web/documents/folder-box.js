// A box for a folder's name, and a line that follows it to say who reads there.

import { fill, h, randomId } from "../dom.js";
import { messageOf } from "../widgets.js";
import { t } from "../words/index.js";
import { folderAccess, folderNamed } from "./readers.js";
import { foldersOf } from "./stored.js";

const TYPING_MILLIS = 200;
const MOST_SUGGESTED = 1000;

/** @param {(folder: string, access: Access) => Child} describe @param {string} [value] */
export function folderBox(describe, value) {
  const choices = h("datalist", { id: randomId() });
  const input = h("input", { value, list: choices.id, autocomplete: "off", autocapitalize: "none" });
  const line = h("div", { class: "stack", role: "status" });
  const folder = () => folderNamed(input.value);
  const waiting = () => h("p", { class: "access" }, t.loading);
  /** @type {() => Child} */
  let content = waiting;
  let [turn, timer, suggested] = [0, 0, ""];

  function redraw() {
    // A screen reader speaks the line whenever it is filled.
    const next = h("div", {}, content());
    if (next.textContent !== line.textContent) fill(line, [...next.childNodes]);
  }

  async function refresh() {
    const [mine, asked] = [++turn, folder()];
    const found = await folderAccess(asked).then(
      (access) => () => describe(asked, access),
      (error) => () => h("p", { class: "notice bad" }, messageOf(error)),
    );
    if (mine !== turn) return;
    content = found;
    redraw();
  }

  input.addEventListener("input", () => {
    // The last folder's readers must never stand under this one's name.
    turn++;
    content = waiting;
    redraw();
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_MILLIS);
  });
  redraw();
  refresh();

  /** @param {StoredDocument[]} documents */
  function suggest(documents) {
    const folders = [...foldersOf(documents)].slice(0, MOST_SUGGESTED).sort();
    if (suggested === folders.join()) return;
    suggested = folders.join();
    fill(choices, ...folders.map((value) => h("option", { value })));
  }

  return { input, element: h("div", {}, line, choices), folder, redraw, refresh, suggest };
}
