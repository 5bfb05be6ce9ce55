// Drives the dashboard at the given address, in the stash that tests/renga/web.rs has prepared.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [url] = process.argv.slice(2);
const run = (program, args, input) => execFileSync(program, args, { input, encoding: "utf8" });
const renga = (args, input) => JSON.parse(run("renga", [...args, "--json"], input));
const statusOf = (id) => renga(["proposal", "show", id]).proposal.status;
const pending = (test) => renga(["proposal", "list"]).proposals.find(test);

const browser = await chromium.launch({
  executablePath: run("sh", ["-c", "command -v chromium || command -v chromium-browser"]).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
const page = await (
  await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] })
).newPage();
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
page.setDefaultTimeout(20_000);

const visit = (path) => page.goto(url + path);
const see = (text) => page.getByText(text).first().waitFor();
const pressAtOnce = (key) => Promise.all([page.waitForEvent("load"), page.keyboard.press(key)]);
const read = () => page.waitForTimeout(600);
const press = (key) => read().then(() => pressAtOnce(key));

/** Nothing hostile has become markup, nothing overflows a phone, and axe finds nothing serious. */
async function inspect(path) {
  if (path !== undefined) await visit(path);
  const live = "main script, main img, main [onerror], main [onload], main [onfocus], [href^='javascript']";
  assert.equal(await page.locator(live).count(), 0, page.url());
  assert.equal(await page.evaluate("window.hit"), undefined);
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["dark", 360],
    ["light", 1280],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate("axe.run()");
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      [],
      `${page.url()} ${colorScheme}`,
    );
    assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= width, page.url());
  }
}

// A new proposal appears with no reload, and the keyboard alone rejects it and takes that back.
await inspect("");
const late = renga(
  ["proposal", "submit", "lessons/late", "--from", "-", "--confidence", "1"],
  "늦은 교훈.\n",
).id;
await see("lessons/late");
await page.keyboard.press("j");
await press("Enter");
await page.keyboard.type("rNot a lesson.");
await press("Enter");
assert.equal(renga(["proposal", "show", late]).proposal.review.reason, "Not a lesson.");
await inspect();
await press("u");
assert.equal(statusOf(late), "pending");

// A key that comes before the proposal can have been read decides nothing. The clock is held still.
const hasty = await page.context().newPage();
await hasty.addInitScript("performance.now = () => 0");
await hasty.goto(`${url}proposal/${late}`);
await hasty.keyboard.press("a");
await hasty.locator("#too-soon").waitFor();
assert.equal(statusOf(late), "pending");
await hasty.close();

// A page that has gone stale is refused. Accepting the fresh one commits, and reverting undoes it.
const [first, second] = renga(["proposal", "list", "--ref", "skills/flaky-tests"]).proposals;
await visit(`proposal/${first.id}`);
renga(["proposal", "accept", second.id]);
await press("a");
await see("has changed since that diff was shown");
assert.equal(statusOf(first.id), "pending");
await inspect();
await press("a");
assert.match(run("git", ["log", "-1"]), new RegExp(`Renga-Proposal: ${first.id}`));
await inspect(`proposal/${first.id}`);
await read();
await page.getByRole("button", { name: "Revert" }).click();
await see("Reverted");
assert.match(run("git", ["log", "-1"]), /Renga-Reverts/);

// A conflict is resolved in the page.
await inspect(`proposal/${pending(({ applies }) => applies === "conflict").id}`);
await press("e");
await inspect();
const editor = page.locator("textarea");
await editor.fill((await editor.inputValue()).replace(/<{7}[\s\S]*>{7}.*\n/, "4. Wait for /healthz.\n"));
await press("Control+Enter");
await press("w");
await inspect();
await press("a");
assert.match(renga(["show", "skills/deploy"]).content, /\n4\. Wait for \/healthz\.\n5\./);

// Evidence opens.
await visit(`proposal/${pending(({ ref }) => ref.includes("database")).id}`);
await page.locator("summary").first().click();
await page.locator("details[open]").getByText("$ createdb").waitFor();
await inspect();

// Hostile text stays text, wherever it is shown.
const hostile = pending(({ ref }) => ref === "skills/hostile").id;
for (const view of ["", "split", "preview"]) await inspect(`proposal/${hostile}?view=${view}`);
await see("<script>window.hit=1</script>");
await inspect(`proposal/${hostile}/edit`);
await visit(`proposal/${hostile}`);
await press("a");
for (const path of [
  "asset/skills/hostile",
  "catalogue",
  "insight",
  "inbox?status=all",
  "bulk?generator=distill",
])
  await inspect(path);

// Search follows the typing, and has an address.
await visit("catalogue");
await page.keyboard.type("/intermittent flaky");
await page.locator("[data-row]").nth(1).waitFor({ state: "detached" });
await page.reload();
assert.deepEqual(await page.locator("[data-row]").allTextContents(), ["flaky-tests"]);

// Ask recommends, then drafts; the draft is one click from its review, and then has a lineage.
await inspect("ask");
await page.locator("textarea").fill("How do I deploy?");
await press("Control+Enter");
await see("skills/deploy");
await page.locator("textarea").fill("But to a few users first.");
await press("Control+Enter");
await inspect();
await page.getByRole("link", { name: "Review the draft" }).click();
await read();
await page.getByRole("button", { name: "Accept" }).click();
await see("Accepted");
await visit("asset/skills/deploy");
await page.locator(".graph .below").getByRole("link", { name: "skills/canary" }).click();
await page.locator(".graph .above").getByText("A gradual release.").waitFor();
await inspect();
await page.keyboard.press("c");
await see("Copied.");
assert.match(await page.evaluate("navigator.clipboard.readText()"), /Install the skill `canary`/);
await inspect("asset/skills/snapshot");
await see("registered");

assert.deepEqual(faults, []);
await browser.close();
