// Who may read a document or a folder: asking the server, comparing, and showing it.

import { ApiError, get } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../words/index.js";

/** The folder that holds all others, as `readers_from` and `GET /v1/readers` write it. */
export const TOP = "/";

/**
 * Whether somebody may read after the change who could not before. The page does not know who is in a group, so any
 * new name counts.
 * @param {string[]} before @param {string[]} after
 */
export function opens(before, after) {
  return before.length > 0 && (!after.length || after.some((reader) => !before.includes(reader)));
}

/** @param {string[]} one @param {string[]} other */
export function same(one, other) {
  return !opens(one, other) && !opens(other, one);
}

/** @param {Me} me @param {string[]} readers */
export function locksOut({ user, groups, right }, readers) {
  const isMine = (/** @type {string} */ reader) => reader === `user:${user}` || groups.includes(reader);
  return right !== "admin" && readers.length > 0 && !readers.some(isMine);
}

/** A folder as a person types it, as `pay/2025/` or `TOP`. @param {string} text */
export function folderNamed(text) {
  const parts = text.split("/").map((part) => part.trim());
  return `${parts.filter(Boolean).join("/").normalize()}/`;
}

/** The folder that a document or a folder is in. @param {string} name */
export function folderOf(name) {
  return name.replace(/[^/]*\/?$/, "") || TOP;
}

/** What the names in a folder begin with. @param {string} folder */
export function prefixOf(folder) {
  return folder === TOP ? "" : folder;
}

/** @param {string} folder @returns {Promise<Access>} */
export function folderAccess(folder) {
  return get("/v1/readers", { query: { name: folder } }).catch((error) => {
    throw error instanceof ApiError && error.status === 404 ? new Error(t.readers.closed(folder)) : error;
  });
}

/** One request for each folder, in turn, since a drop can hold thousands. @param {string[]} folders */
export async function folderAccesses(folders) {
  /** @type {Map<string, Access>} */
  const found = new Map();
  for (const folder of new Set(folders)) found.set(folder, await folderAccess(folder));
  return (/** @type {string} */ folder) => /** @type {Access} */ (found.get(folder));
}

/** @param {string[]} readers */
export function readersText(readers) {
  return readers.join(", ") || t.readers.everyone;
}

/** @param {string[]} readers */
export function readersLabel(readers) {
  return h("span", { class: "readers" }, readers.length > 0 && icon("lock"), readersText(readers));
}

/** Where the readers of the document or folder `name` come from. @param {string} name @param {Access} access */
export function sourceText(name, { readers_from }) {
  const words = t.readers.from;
  if (readers_from == null) return words.nowhere;
  if (readers_from === TOP) return words.top;
  if (readers_from !== name) return words.folder(readers_from);
  return name.endsWith("/") ? words.ownRule : words.own;
}

/** @param {string} lead @param {string[]} readers @param {string} source */
export function readersLine(lead, readers, source) {
  return h("p", { class: "access" }, lead, h("b", {}, readersLabel(readers)), h("span", {}, ` · ${source}`));
}
