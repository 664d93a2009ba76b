import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, button, click, conversation, dialog, editor, go, idle, lacks, say, sees, until } from "./browser.mjs";
import { stage } from "./stage.mjs";

async function exchange(page, model, prompt, answer) {
  model.will(answer);
  await say(page, prompt);
  await sees(conversation(page), answer);
  await idle(page);
}

test("sessions are named, found and resumed, in every tab", async (t) => {
  const user = await stage(t);
  const [page, other] = [await user.open(), await user.tab()];
  await go(page, "Sessions");
  await sees(page, "No sessions yet");
  await audit(page, "sessions-empty");
  await go(page, "Chat");
  await exchange(page, user.model, "Count the sheep", "Twelve of them");
  await click(page, "Name this session");
  await page.getByRole("textbox", { name: "Session name" }).fill("The census");
  await audit(page, "sessions-name");
  await page.keyboard.press("Enter");
  await other.getByRole("heading", { name: "The census" }).waitFor();
  await click(page, "New session");
  await sees(page, "What shall we work on?");
  await exchange(page, user.model, "Mend the wall", "It is mended");
  await go(page, "Sessions");
  await sees(button(page, /Mend the wall/), "Current");
  await audit(page, "sessions");
  await page.getByRole("searchbox").fill("SHEEP census");
  await lacks(page, "Mend the wall");
  await click(page, /^The census/);
  for (const tab of [page, other]) await sees(tab, "Twelve of them");
  await lacks(other, "It is mended");
});

test("the tree is drawn with its branches, labels and compactions", async (t) => {
  const { model, open } = await stage(t);
  const page = await open();
  await go(page, "Tree");
  await sees(page, "Nothing has been said yet");
  await go(page, "Chat");
  await exchange(page, model, "Where to build?", "River or green");
  await exchange(page, model, "Try the river", "It floods");
  await go(page, "Tree");
  await click(page, /Try the river/);
  await audit(page, "tree-branching");
  await click(page, "Continue from here");
  await until("the prompt", async () => (await editor(page).inputValue()) === "Try the river");
  await lacks(page, "It floods");
  await exchange(page, model, "Try the green", "It is dry all through the year, and near the keeper");
  assert.doesNotMatch(model.heard(), /floods/);
  model.will("They chose the green");
  await say(page, "/compact");
  await click(page, /Compacted here/);
  await sees(page, "They chose the green");
  await exchange(page, model, "And the gate?", "Of oak");
  assert.match(await conversation(page).innerText(), /near the keeper.*Compacted here.*And the gate/s);
  await audit(page, "chat-compacted");

  await go(page, "Tree");
  const node = (text) => page.locator(".node", { hasText: text });
  await click(node("It floods"), "Label");
  await dialog(page).getByRole("textbox").fill("dead end");
  await click(page, "Save");
  await page.reload();
  await sees(node("It floods"), "dead end");
  const lane = (text) => node(text).locator(".lines circle").getAttribute("cx");
  assert.equal(await lane("It floods"), await lane("River or green"));
  assert.notEqual(await lane("It floods"), await lane("Of oak"));
  await sees(page.locator(".node.compacted"), "They chose the green");
  await sees(node("Of oak"), "Here");
  await audit(page, "tree");

  model.will("The green was tried");
  await click(page, /It floods/);
  await click(page, "With a summary");
  await button(page, /A summary of the branch/).waitFor();
  await sees(page, "It floods");
  await go(page, "Tree");
  await click(page, /Try the river/);
  await click(page, "In a new session");
  await lacks(page, "It floods");
  await go(page, "Sessions");
  await until("the fork", async () => (await page.locator(".saved").count()) === 2);
});
