// A real `ibid serve` in a folder of its own.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { promisify } from "node:util";

const BINARY = process.env.BINARY ?? "target/debug/ibid";
const HANDBOOK = new URL("../../../examples/handbook/", import.meta.url);

/** A folder that goes when the test file ends. */
export async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), "ibid-web-"));
  after(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}

export async function startIbid(settings = {}) {
  const data = await mkdtemp(join(tmpdir(), "ibid-web-"));
  // Of the developer's own settings, only those that say where the models are.
  const inherited = Object.entries(process.env).filter(([name]) => !/^IBID_(?!MODELS_)/.test(name));
  const env = { ...Object.fromEntries(inherited), IBID_TIMEOUT: "5m", ...settings };
  const server = spawn(BINARY, ["serve", "--listen", "127.0.0.1:0", "--data-dir", data], { env });
  const ended = once(server, "exit");
  process.once("exit", () => server.kill("SIGKILL"));
  after(async () => {
    server.kill("SIGKILL");
    await ended;
    await rm(data, { recursive: true, force: true, maxRetries: 10 });
  });

  let log = "";
  await new Promise((resolve, reject) => {
    server.stderr.on("data", (chunk) => /ready\n/.test((log += chunk)) && resolve());
    ended.then(() => reject(new Error(`the server ended:\n${log}`)), reject);
  });
  const url = /listening on (\S+)/.exec(log)[1];
  const headers = settings.IBID_ACCESS_ADMIN_KEY ? { authorization: `Bearer ${settings.IBID_ACCESS_ADMIN_KEY}` } : {};

  /** Calls a route as an admin, and gives its JSON. */
  async function call(method, path, body) {
    const isJson = body?.constructor === Object;
    const response = await fetch(url + path, { method, headers, body: isJson ? JSON.stringify(body) : body });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }
  const put = (name, bytes, query = "") =>
    call("PUT", `/v1/documents/${encodeURIComponent(name)}?wait=ready&${query}`, bytes);

  return {
    url,
    call,
    put,
    ask: (text) => call("POST", "/v1/ask", { text }),
    async addHandbook() {
      const names = await readdir(HANDBOOK);
      await Promise.all(names.map(async (name) => put(`handbook/${name}`, await readFile(new URL(name, HANDBOOK)))));
    },
    command: async (...words) => (await promisify(execFile)(BINARY, [...words, "--data-dir", data], { env })).stdout,
  };
}
