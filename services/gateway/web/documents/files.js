// The files that a user dropped or chose, with their paths.

/** @typedef {{name: string, file: File}} Chosen */

/** Hidden files and Office's lock files, which `ibid add` leaves out of a folder too. */
const HIDDEN = /(^|\/)(\.|~\$)/;

/** @param {FileList | null} list @returns {Chosen[]} */
export function chosenFiles(list) {
  const files = [...(list ?? [])].filter((file) => !HIDDEN.test(file.webkitRelativePath.replace(/^[^/]*/, "")));
  return files.map((file) => ({ name: file.webkitRelativePath || file.name, file }));
}

/** Must be called while the drop event is being handled. @param {DataTransfer} transfer @returns {Promise<Chosen[]>} */
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(walk))).flat() : chosenFiles(transfer.files);
}

/** @param {FileSystemEntry} entry @returns {Promise<Chosen[]>} */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ name: entry.fullPath.replace(/^\//, ""), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // A folder is handed over some hundred entries at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat(2);
    found.push(await Promise.all(batch.filter(({ name }) => !HIDDEN.test(name)).map(walk)));
  }
}
