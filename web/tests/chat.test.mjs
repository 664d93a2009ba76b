import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { audit, button, click, conversation, dialog, editor, idle, lacks, say, sees, until } from "./browser.mjs";
import { call, gate, think } from "./model.mjs";
import { stage } from "./stage.mjs";

test("a reply streams as Markdown, with folded thinking, tokens and cost, and outlasts a reload", async (t) => {
  const { model, open } = await stage(t);
  const page = await open();
  await audit(page, "chat-empty");
  const rest = gate();
  model.will([
    think("a private thought"),
    "# Plan\n\nIt is **half",
    rest,
    " done**.\n\n```rust\nfn main() {}\n```\n\n3. third\n\n|a|b|\n|-|-|\n|1|2|",
  ]);
  await say(page, "Go on");
  await sees(page, "It is **half");
  await editor(page).fill("a draft");
  await page.reload();
  await sees(page, "It is **half");
  assert.equal(await editor(page).inputValue(), "a draft");
  rest.open();
  await sees(page, "100 in, 10 out · $0.0110 · 0% of the context");
  assert.deepEqual(await page.locator(".markdown strong, .hljs-keyword, td").allInnerTexts(), [
    "half done",
    "fn",
    "1",
    "2",
  ]);
  assert.equal(await page.locator(".markdown ol").getAttribute("start"), "3");
  await lacks(page, "a private thought");
  await click(page, "Thinking");
  await sees(page, "a private thought");
  await click(page, "Copy the code");
  await sees(page, "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "fn main() {}");
  model.will(new Error("the server is on fire"));
  await say(page, "Again");
  await sees(page.getByRole("alert"), "the server is on fire");
  await audit(page, "chat-reply");
});

test("each call has a card, with live output and diffs", async (t) => {
  const { model, open, write, read } = await stage(t);
  write("sum.py", "a = 1\nprint(a + 2)\n");
  const page = await open();
  const command = "printf '\\033[32mso %s\\033[0m\\n' far; until [ -e go ]; do sleep 0.05; done; seq 101 130";
  model.will(call("bash", { command }));
  model.will(
    [call("edit", { path: "sum.py", edits: [{ oldText: "a + 2", newText: "a * 2" }] }), call("read", { path: "gone" })],
    "Done",
  );
  await say(page, "Work");
  await sees(page.locator(".card.running .ansi-green"), "so far");
  await page.reload();
  await sees(page.locator(".card.running"), "so far");
  write("go", "");
  await sees(page, /^Done$/);
  assert.deepEqual(await page.locator(".diff mark").allInnerTexts(), ["+", "*"]);
  assert.match(read("sum.py"), /a \* 2/);
  await sees(page.locator(".card.failed .inside"), "gone");
  await audit(page, "chat-tools");
  await lacks(page, "so far");
  await click(page, "Show 17 earlier lines");
  await sees(page, "so far");
});

test("steering, following up, taking back and stopping", async (t) => {
  const { model, open } = await stage(t);
  const page = await open();
  const first = gate();
  model.will(["Working on it", first], "Steered", "Followed up", ["Endless", gate()]);
  await say(page, "Begin");
  await sees(page, "Working on it");
  await say(page, "a mistake");
  await click(page, "Take back");
  await until("the draft", async () => (await editor(page).inputValue()) === "a mistake");
  await say(page, "afterwards", "Alt+Enter");
  await sees(page.getByRole("list", { name: "Waiting messages" }), "afterwards");
  await editor(page).fill("turn left");
  await audit(page, "chat-queue");
  await click(page, "Steer");
  await sees(page.getByRole("list", { name: "Waiting messages" }), "turn left");
  first.open();
  await sees(page, "Followed up");
  assert.match(model.heard(), /Begin.*turn left.*Steered.*afterwards/);
  await idle(page);
  await say(page, "Once more");
  await sees(page, "Endless");
  await editor(page).press("Escape");
  await sees(page, "Stopped");
  await idle(page);
});

test("a pasted image reaches the model, and a bad one loses nothing", async (t) => {
  const { model, open } = await stage(t);
  const page = await open();
  const paste = (type, isReal) =>
    editor(page).evaluate(
      async (element, [type, isReal]) => {
        const canvas = new OffscreenCanvas(40, 30);
        canvas.getContext("2d").fillRect(0, 0, 20, 30);
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([isReal ? await canvas.convertToBlob() : "words"], "pasted", { type }));
        element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      },
      [type, isReal],
    );
  await paste("image/svg+xml", false);
  await sees(page, "pasted is not a PNG");
  await paste("image/png", false);
  await button(page, "Remove pasted").waitFor();
  await say(page, "Look");
  await sees(page, "cannot attach that image");
  await click(page, "Remove pasted");
  assert.equal(await editor(page).inputValue(), "Look");
  await paste("image/png", true);
  await button(page, "Remove pasted").waitFor();
  model.will("A black box");
  await click(page, "Send");
  await sees(page, "A black box");
  assert.match(model.heard(), /Look.*data:image\/png;base64,iVBOR/);
  assert.equal(await page.getByAltText("Attachment 1").evaluate((image) => image.naturalWidth), 40);
});

test("by the keyboard alone: files, skills, commands, the model and the thinking level", async (t) => {
  const { model, open, write } = await stage(t);
  write("src/long name.rs", "");
  write("~/.pinfold/skills/shear/SKILL.md", "---\nname: shear\ndescription: Shears sheep\n---\nHold it still.");
  const page = await open();
  const { keyboard } = page;
  const option = (name) => page.getByRole("option", { name, selected: true }).waitFor();
  await keyboard.type("/she");
  await option(/skill:shear.*Shears sheep/);
  await keyboard.press("Tab");
  await keyboard.type("see @lon");
  await option("src/long name.rs");
  await keyboard.press("Enter");
  assert.equal(await editor(page).inputValue(), '/skill:shear see @"src/long name.rs" ');
  model.will("Shorn");
  await keyboard.press("Enter");
  await sees(page, "Shorn");
  assert.match(model.heard(), /Hold it still.*long name\.rs/);
  await button(page, "/skill:shear").waitFor();

  await keyboard.type("/");
  await option(/^model/);
  await audit(page, "chat-completion");
  await keyboard.type("model");
  await keyboard.press("Enter");
  await option(/test\/model/);
  await audit(page, "chat-models");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await button(page, "Model: test/thinker").waitFor();
  await dialog(page).waitFor({ state: "detached" });
  await keyboard.type("/thinking hi");
  await option("high");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await button(page, "Thinking: high").waitFor();

  await keyboard.type("/hotkeys");
  await keyboard.press("Enter");
  await sees(dialog(page), "Alt+Enter");
  await audit(page, "keys");
  await keyboard.press("Escape");
  await keyboard.press("Alt+Shift+Digit2");
  await button(page, "What was sent").focus();
  await keyboard.press("Alt+Shift+Digit1");
  await editor(page).waitFor();
  await keyboard.type("/nonsense");
  await keyboard.press("Enter");
  await sees(page, "there is no command `/nonsense`");
  await until("the line to come back", async () => (await editor(page).inputValue()) === "/nonsense");
});

test("the user's own commands run, show their output as it comes, and can be stopped", async (t) => {
  const { model, open, path } = await stage(t);
  const page = await open();
  await say(page, "!touch made; echo $((6 * 7)); sleep 600");
  await sees(page.locator(".card.running pre"), "42");
  await click(page, "Stop");
  await sees(page.locator(".card.failed"), "stopped");
  assert(existsSync(path("made")));
  await say(page, "!!echo unheard");
  await sees(page, "hidden from the model");
  model.will("Seen");
  await say(page, "Well?");
  await sees(page, /^Seen$/);
  assert(model.heard().includes("42") && !model.heard().includes("unheard"));
});

test("a long session opens at its end, and scrolls back to its start", async (t) => {
  const { open, write, path } = await stage(t);
  const timestamp = "2026-01-01T00:00:00.000Z";
  const lines = [{ type: "session", version: 3, id: "long", timestamp, cwd: path(".") }];
  for (let index = 0; index < 500; index++) {
    const message = { role: index % 2 ? "assistant" : "user", content: [{ type: "text", text: `line ${index}.` }] };
    // What another program may have left in a file.
    const odd = { 497: { role: "stranger" }, 498: { role: "assistant", content: 7 } }[index];
    lines.push({
      type: "message",
      id: `e${index}`,
      parentId: index ? `e${index - 1}` : null,
      timestamp,
      message: odd ?? message,
    });
  }
  const page = await open(
    "--session",
    write("../long.jsonl", lines.map((line) => `${JSON.stringify(line)}\n`).join("")),
  );
  const isInView = (text) =>
    page
      .getByText(text)
      .evaluateAll(([one]) => one && one.getBoundingClientRect().top > 0 && one.getBoundingClientRect().top < 700);
  await until("the end", () => isInView("line 499."));
  assert((await page.locator(".row").count()) < 60);
  await conversation(page).hover();
  await until("the start", () => page.mouse.wheel(0, -5000).then(() => isInView("line 0.")));
  await click(page, "Go to the latest message");
  await until("the end again", () => isInView("line 499."));
});

test("with no model, the page leads to a key, which it does not show", async (t) => {
  const { open, write, read } = await stage(t);
  write("~/.pinfold/models.json", { providers: {} });
  write("~/.pinfold/settings.json", {});
  const page = await open();
  await audit(page, "chat-no-model");
  await click(page, "Log in to a provider");
  await page.getByRole("option", { name: "anthropic", exact: true }).click();
  await dialog(page).locator("input[type=password]").fill("a-made-up-key");
  await click(page, "Save");
  await sees(page, "Saved the key for anthropic");
  assert.match(read("~/.pinfold/auth.json"), /a-made-up-key/);
});
