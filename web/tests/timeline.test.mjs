import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, click, dialog, go, idle, lacks, say, sees } from "./browser.mjs";
import { call } from "./model.mjs";
import { stage, steps } from "./stage.mjs";

const step = (page, kind, text) => page.locator(`.step.${kind}`, { hasText: text });

test("the timeline has each request, hook, call and decision, and a refusal can be granted", async (t) => {
  const user = await stage(t);
  const diary = user.write("../diary.txt", "the sheep got out");
  user.write("~/.pinfold/config/warden.json", { gate: {} });
  await user.install("warden", ["conversation"]);
  await user.install("probe");
  const page = await user.open();
  await go(page, "Timeline");
  await audit(page, "timeline-empty");
  await go(page, "Chat");
  const reading = () => call("probe", { steps: [["read", { path: diary }]] });
  user.model.will(reading(), "I could not", reading(), "Now I could");
  await say(page, "Read the diary");
  await click(page, "No");
  await sees(page, "I could not");
  await page.reload();
  await go(page, "Timeline");
  await sees(page, "Turn 2");
  const requests = step(page, "request", /agent test\/model.*100 tokens in, 10 out.*\d+(\.\d)? (m|µ)?s$/);
  await requests.nth(1).waitFor();
  assert.equal(await requests.count(), 2);
  await step(page, "hook", /warden tool_call.*\d (m|µ)?s$/).waitFor();
  await step(page, "tool.failed", /probe probe.*denied.*\d (m|µ)?s$/).waitFor();
  await step(page, "decision.done", /warden.*allowed by conversation/).waitFor();
  await audit(page, "timeline");

  await click(page, "Refused");
  await lacks(page, "test/model");
  await click(step(page, "refused", `probe read ${diary}`), "Grant…");
  await sees(dialog(page), `read:${diary}`);
  await audit(page, "timeline-grant");
  await click(page, "In this workspace");
  await sees(page, "Now granted");
  assert.match(await user.run("grant", "probe"), /diary\.txt/);
  await go(page, "Chat");
  await say(page, "Again");
  await sees(page, "Now I could");
  assert.match(user.model.heard(), /the sheep got out/);
});

test("any turn opens to what was sent, after the hooks that change it", async (t) => {
  const user = await stage(t);
  const page = await user.open("--system-prompt", "You are a shepherd.");
  for (const word of ["first", "second"]) {
    user.model.will(`${word} answer`);
    await say(page, `${word} question`);
    await sees(page, `${word} answer`);
    await idle(page);
  }
  await click(page.locator(".answer", { hasText: "first answer" }), "What was sent");
  await sees(dialog(page), "first question");
  assert.doesNotMatch(await dialog(page).innerText(), /second/);
  await page.keyboard.press("Escape");

  await go(page, "Timeline");
  await click(step(page, "request", "").nth(1), "What was sent");
  await click(page, /System prompt/);
  const { messages, tools } = user.model.requests[1];
  assert.equal(await dialog(page).locator(".card pre").textContent(), messages[0].content);
  await sees(dialog(page), `${tools.length} tools`);
  assert.deepEqual(await page.locator(".sent pre").allInnerTexts(), [
    "first question",
    "first answer",
    "second question",
  ]);
  await click(page, /System prompt/);
  await audit(page, "timeline-sent");
  await page.keyboard.press("Escape");

  const answer = { messages: [{ role: "user", content: "put there by a hook" }] };
  user.write("~/.pinfold/config/editor.json", { events: { context: { answer } } });
  await user.install("editor", ["conversation", "steer"]);
  await go(page, "Chat");
  await say(page, "/reload");
  await sees(page, "Reloaded 1 package");
  user.model.will("third answer");
  await say(page, "third question");
  await click(page.locator(".answer", { hasText: "third answer" }), "What was sent");
  await sees(dialog(page), "put there by a hook");
  assert.doesNotMatch(await dialog(page).innerText(), /third question/);
});

test("a package's own requests, and a subagent's, are there too", async (t) => {
  const user = await stage(t);
  await user.install("probe", ["model", "subagent"]);
  const page = await user.open();
  user.model.will("a completion", call("ls", {}), "a report");
  await say(page, steps("probe", ["complete", { text: "a package's question" }], ["delegate", { task: "look" }]));
  await sees(page, "a report");
  await go(page, "Timeline");
  await step(page, "request", "subagent test/model").nth(1).waitFor();
  await step(page, "tool", "subagent ls").waitFor();
  await click(step(page, "request", "probe test/model"), "What was sent");
  await sees(dialog(page), "a package's question");
});
