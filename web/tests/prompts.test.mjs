import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { audit, button, click, dialog, editor, go, lacks, say, sees, until } from "./browser.mjs";
import { call, gate } from "./model.mjs";
import { stage, steps } from "./stage.mjs";

const question = (page) => page.locator(".question");

test("a request for permission waits with no tab open, and two tabs agree on it", async (t) => {
  const user = await stage(t);
  const diary = user.write("../diary.txt", "the sheep got out");
  await user.install("probe");
  const first = await user.open();
  const reading = () => call("probe", { steps: [["read", { path: diary }]] });
  user.model.will(reading(), reading(), "Read it");
  await say(first, "Read the diary");
  await sees(question(first), "`probe` tried to read");
  // A second Enter, meant for the editor, agrees to nothing.
  await first.keyboard.press("Enter");
  await audit(first, "prompt-permission");
  await first.close();

  const [one, other] = [await user.tab(), await user.tab(user.origin)];
  await go(other, "Packages");
  await sees(question(other), "Pinfold asks for your permission");
  await one.bringToFront();
  await until("its buttons", () => button(one, "Allow once").isEnabled());
  await one.keyboard.press("Tab");
  await one.keyboard.press("Tab");
  await one.keyboard.press("Enter");
  await lacks(other, "Pinfold asks for your permission");
  await go(other, "Chat");
  for (const page of [one, other]) await sees(page, "Read it");
  assert.match(user.model.heard(), /the sheep got out/);
});

test("a package's dialogs, notices, statuses and widgets are named, and outlast a reload", async (t) => {
  const user = await stage(t);
  await user.install("probe");
  const [page, other] = [await user.open(), await user.tab()];
  await say(
    page,
    steps(
      "probe",
      ["ui.notify", { message: "Mind the gate", level: "warning" }],
      ["ui.status", { key: "flock", text: "12 sheep" }],
      ["ui.widget", { key: "pen", lines: ["\u001b[31mtwo strays\u001b[0m in the pen"] }],
      ["ui.title", { title: "Counting" }],
      ["ui.select", { title: "Which breed?", options: ["Herdwick", "Swaledale"] }],
      ["ui.confirm", { title: "Pinfold asks for your permission", message: "Really?" }],
      ["ui.input", { title: "Its name" }],
      ["ui.editor", { title: "Its story", prefill: "Once" }],
      ["ui.confirm", { title: "Last one" }],
    ),
  );
  await sees(page, "Which breed?");
  await page.reload();
  for (const tab of [page, other]) {
    await sees(tab.locator(".notice.warning"), "probeMind the gate");
    await sees(tab.locator(".status-line"), "probe 12 sheep");
    await sees(tab.locator(".widget .ansi-red"), "two strays");
    await sees(question(tab), "probe Which breed?");
    assert.match(await tab.title(), /\[probe\] Counting/);
  }
  await audit(page, "prompt-dialog");
  await click(other, "Swaledale");
  await sees(question(page), "Really?");
  assert.equal(await page.locator(".question.permission").count(), 0);
  await click(page, "Yes");
  await page.getByRole("textbox", { name: "Its name" }).fill("Dolly");
  await page.keyboard.press("Enter");
  const story = other.getByRole("textbox", { name: "Its story" });
  await story.fill(`${await story.inputValue()} upon a time`);
  await audit(other, "prompt-editor");
  await click(other, "Submit");
  await sees(page, "Last one");
  await question(page).press("Escape");
  await sees(page, /Swaledale\s+true\s+Dolly\s+Once upon a time\s+false/);
  await click(other.locator(".notice.warning"), "Dismiss");
  await lacks(page, "Mind the gate");
});

test("a question does not take what the user is typing", async (t) => {
  const user = await stage(t);
  await user.install("probe");
  const [page, held] = [await user.open(), gate()];
  user.model.will([held, call("probe", { steps: [["ui.input", { title: "Anything?" }]] })]);
  await say(page, "Ask");
  await page.keyboard.type("half a ");
  held.open();
  await sees(page, "Anything?");
  await page.keyboard.type("thought");
  assert.equal(await editor(page).inputValue(), "half a thought");
});

test("the start's question about trust outlasts a reload, and a prompt waits for it", async (t) => {
  const user = await stage(t);
  user.write(".pinfold/prompts/greet.md", "Say hello from the project");
  const page = await user.open();
  await sees(dialog(page), "Trust this project?");
  await page.reload();
  await page.getByRole("option", { name: "Yes" }).click();
  user.model.will("Hello");
  await say(page, "/greet");
  await sees(page, "Say hello from the project");
});

test("a lost connection mends itself, and misses nothing", async (t) => {
  const user = await stage(t);
  let [line, isDown] = [undefined, false];
  await user.context.routeWebSocket(/socket/, (socket) => {
    if (isDown) return socket.close();
    line = [socket, socket.connectToServer()];
  });
  const [page, rest] = [await user.open(), gate()];
  user.model.will(["Before", rest, " and after"], "Still here");
  await say(page, "Talk");
  await sees(page, "Before");
  isDown = true;
  await Promise.all(line.map((end) => end.close()));
  await sees(page, "The connection to Pinfold was lost");
  rest.open();
  await say(page, "Unsent");
  await sees(page, "There is no connection");
  await audit(page, "lost");
  isDown = false;
  await sees(page, "Before and after");
  await lacks(page, "The connection to Pinfold was lost");
  await editor(page).press("Enter");
  await sees(page, "Still here");
  assert.match(user.model.heard(), /Unsent/);
});

test("quitting or a signal ends the server and tells the page, even with a question open", async (t) => {
  const user = await stage(t);
  await user.install("probe");
  const page = await user.open();
  await say(page, "/quit");
  await sees(page, "Pinfold has stopped");
  assert.equal((await user.exited)[0], 0);
  await audit(page, "ended");

  // The same tab, given a new run's address on the same port.
  await user.start("web", "--port", user.port);
  await page.goto(user.address);
  await say(page, steps("probe", ["ui.confirm", { title: "Sure?" }]));
  await sees(question(page), "Sure?");
  user.child.kill("SIGINT");
  assert.equal((await once(user.child, "exit"))[0], 130);
  await sees(page, "Pinfold has stopped");
});
