// Team runs, from the form to the results.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { PHONE, assertText, assertUsable, button, link, visit } from "./harness/browser.js";
import { startIbid } from "./harness/ibid.js";
import { startLlm } from "./harness/servers.js";

const ibid = await startIbid();
const { teams } = await ibid.call("GET", "/v1/teams");
const DEAL = teams.find(({ name }) => name === "negotiation").example;

async function start(page, team, name, text) {
  await page.getByRole("radio", { name: team }).check();
  await page.locator("[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await page.locator("form .primary").click();
}

const state = (page, hasText) => page.locator(".run [role=status]", { hasText }).waitFor();
const section = (page, name) => page.locator("section", { has: page.getByRole("heading", { name, exact: true }) });

test("a questionnaire is started, followed to its end, and downloaded", async (t) => {
  await ibid.put("laptops.md", "# Laptops\n\nLaptops are replaced every four years.");
  const page = await visit(t, `${ibid.url}/#/teams`);
  await start(page, "questionnaire", "huge.csv", "x".repeat(6 << 20));
  await assertText(page.getByRole("alert"), /over 5 MB/);
  const sheet = "No,Question\n1,How often are laptops replaced?\n2,Who audits your data centre?\n";
  await start(page, "questionnaire", "tender.csv", sheet);
  await state(page, "Done");
  await assertText(page.locator(".tree"), /answerer[^]*Done/);
  await assertText(section(page, "Cost per role"), /answerer\t\d/);
  await assertUsable(page, "run-questionnaire");

  const saved = page.waitForEvent("download");
  await page.getByRole("button", { name: /^Download .*csv/ }).click();
  assert.match(await readFile(await (await saved).path(), "utf8"), /four years.*answered[^]*needs_person/);
  await button(page, "Report").click();
  await assertText(page.getByRole("dialog").locator("table").first(), /answerer/);
  await page.keyboard.press("Escape");
  await link(page, "← Runs").click();
  await assertText(section(page, "Runs").getByRole("listitem"), /questionnaire[^]*Done/);
});

for (const [choice, status] of [
  ["Approve", "done"],
  ["Refuse", "refused"],
]) {
  test(`a staged write waits for a person, and "${choice}" leaves it ${status}`, async (t) => {
    const page = await visit(t, `${ibid.url}/#/teams`, choice === "Refuse" ? { ...PHONE, colorScheme: "dark" } : {});
    await start(page, "negotiation", "deal.yaml", DEAL);
    await state(page, "Waiting");
    const write = async () => (await ibid.call("GET", `/v1/runs/${page.url().split("/").at(-1)}`)).writes[0];
    assert.equal((await write()).status, "pending");
    await assertText(section(page, "Staged writes"), /Needs approval[^]*price/);
    await assertUsable(page, `run-${status}`);
    await button(page, choice).click();
    await section(page, "Staged writes")
      .getByText(new RegExp(`^${status}$`, "i"))
      .waitFor();
    const saved = await fetch(`${ibid.url}/v1/documents/${(await write()).arguments.name}`);
    assert.equal(saved.ok, choice === "Approve");
  });
}

test("a team's question is answered from the page, and the run is then stopped", async (t) => {
  const asks = (question) => JSON.stringify({ action: "ask", question });
  const llm = await startLlm((prompt) => asks(prompt.includes("The year 1987") ? "And which office?" : "Which year?"));
  const page = await visit(t, `${(await startIbid(llm)).url}/#/teams`, { locale: "zh-CN" });
  await page.getByRole("radio", { name: /^report/ }).check();
  await page.getByLabel("需要团队做什么？").fill("Write a report on our leave policy.");
  await button(page, "开始").click();
  await page.locator(".asked", { hasText: "Which year?" }).waitFor();
  await page.getByLabel("你的回复").fill("The year 1987");
  await assertUsable(page, "run-question");
  await button(page, "发送回复").click();
  await page.locator(".asked", { hasText: "And which office?" }).waitFor();
  await button(page, "停止运行").click();
  await button(page.getByRole("dialog"), "停止运行").click();
  await state(page, "已停止");
});

test("a run that is over budget is given more, and goes on", async (t) => {
  const input = { name: "deal.yaml", base64: Buffer.from(DEAL).toString("base64") };
  const { id } = await ibid.call("POST", "/v1/runs", { team: "negotiation", input, budget: { tool_calls: 1 } });
  const page = await visit(t, `${ibid.url}/#/teams/${id}`);
  await state(page, "Over budget");
  await button(page, "Resume").click();
  await page.getByRole("dialog").getByLabel("Tool calls").fill("500");
  await page.keyboard.press("Enter");
  await state(page, "Waiting");
});
