// All the documents that the user may read, and the folders that they are in.

import { get } from "../api.js";
import { TOP, folderOf } from "./readers.js";

/** @param {AbortSignal} [signal] */
export async function listAll(signal) {
  const parts = [];
  for (let after = null; !parts.length || after;) {
    /** @type {DocumentList} */
    const list = await get("/v1/documents", { query: { limit: 10_000, after }, signal });
    parts.push(list.documents);
    after = list.next;
  }
  return parts.flat();
}

/** Every folder that holds one of the documents, at any depth. @param {{name: string}[]} documents */
export function foldersOf(documents) {
  /** @type {Set<string>} */
  const folders = new Set();
  for (const { name } of documents) {
    for (let folder = folderOf(name); folder !== TOP && !folders.has(folder); folder = folderOf(folder)) {
      folders.add(folder);
    }
  }
  return folders;
}
