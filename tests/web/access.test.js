// Signing in, and what each user is shown.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { PHONE, ask, assertText, assertUsable, button, link, signInWith, visit } from "./harness/browser.js";
import { startIbid } from "./harness/ibid.js";
import { startProvider } from "./harness/servers.js";

const provider = await startProvider();
const ibid = await startIbid({
  IBID_ACCESS_ADMIN_KEY: randomUUID(),
  IBID_ACCESS_ISSUER: provider.url,
  IBID_ACCESS_CLIENT_ID: "ibid-page",
});
await ibid.put("bonuses.md", "# Bonuses\n\nThe annual bonus for directors is 18 percent of salary.", "readers=hr");
await ibid.put("canteen.md", "# Canteen\n\nThe canteen opens at 11:30.");
const QUESTION = "What is the annual bonus for directors?";

test("sign-in through the provider returns to the view that was asked for, with the user's groups", async (t) => {
  provider.user = { sub: "mei", groups: ["hr"] };
  const page = await visit(t, `${ibid.url}/#/documents`);
  await button(page, "Sign in with your work account").waitFor();
  await assertUsable(page, "sign-in");
  await button(page, "Sign in with your work account").click();
  await button(page, "bonuses.md").waitFor();
  assert.equal(page.url(), `${ibid.url}/#/documents`);
  await link(page, "Ask").click();
  await assertText(await ask(page, QUESTION), /18 percent/);

  await button(page, "Sign out").click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
});

test("a refusal by the provider is shown, and a code that the page did not ask for is not used", async (t) => {
  provider.user = null;
  const page = await visit(t, ibid.url, { ...PHONE, locale: "zh-CN", colorScheme: "dark" });
  await button(page, "使用工作账号登录").click();
  await assertText(page.getByRole("alert"), /access_denied/);
  await assertUsable(page, "sign-in-zh");
  await page.evaluate(() => sessionStorage.setItem("ibid.sign-in", '{"state":"ours"}'));
  await page.goto(`${ibid.url}/?code=1&state=theirs`);
  await assertText(page.getByRole("alert"), /不是从当前标签页发起/);
});

test("a user outside a document's readers meets it nowhere, and is offered no more than their right", async (t) => {
  const { key } = await ibid.call("POST", "/v1/keys", { user: "sam", groups: ["sales"], right: "read" });
  const page = await visit(t, ibid.url);
  await signInWith(page, "not-a-key");
  await assertText(page.getByRole("alert"), /That key is not valid/);
  await signInWith(page, key);
  await page.getByText("None yet").waitFor();

  const turn = await ask(page, QUESTION);
  await assertText(turn, /could not find a reliable answer/);
  await button(turn, "How it was answered").click();
  assert.doesNotMatch(await page.content(), /bonuses\.md|18 percent/);
  await page.keyboard.press("Escape");
  await link(page, "Documents").click();
  await button(page, "canteen.md").click();
  await page.getByText("The canteen opens").waitFor();
  assert.doesNotMatch(await page.locator("body").innerText(), /bonuses\.md|Insights|Choose files|Change readers/);

  for (const path of ["insights", "gaps"]) {
    const response = await fetch(`${ibid.url}/v1/${path}`, { headers: { authorization: `Bearer ${key}` } });
    assert.equal(response.status, 403, path);
  }
});

test("a key can be kept on the device, and once it is revoked the next user finds nothing of the last", async (t) => {
  const { key, id } = await ibid.call("POST", "/v1/keys", { user: "ana", groups: [], right: "read" });
  const page = await visit(t, ibid.url);
  await page.getByLabel("Stay signed in").check();
  await signInWith(page, key);
  await page.getByText("None yet").waitFor();
  const tab = await page.context().newPage();
  await tab.goto(ibid.url);
  await tab.getByText("None yet").waitFor();
  await tab.close();

  await page.getByLabel("Your question").fill("A private thought");
  await ibid.call("DELETE", `/v1/keys/${id}`);
  await page.evaluate(() => (location.hash = "#/documents"));
  await page.getByText("Your sign-in has expired").waitFor();
  await signInWith(page, (await ibid.call("POST", "/v1/keys", { user: "bo", groups: [], right: "read" })).key);
  await link(page, "Ask").click();
  assert.equal(await page.getByLabel("Your question").inputValue(), "");
});
