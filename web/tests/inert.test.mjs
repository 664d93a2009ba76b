import assert from "node:assert/strict";
import { test } from "node:test";
import { click, dialog, editor, go, idle, say, sees } from "./browser.mjs";
import { call, serve, think } from "./model.mjs";
import { stage, steps } from "./stage.mjs";

/** Watches for any element that a text could have made, and for anything that the policy had to stop. */
async function watch(user) {
  const made = [];
  await user.context.exposeFunction("report", (what) => made.push(what));
  await user.context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => window.report(event.violatedDirective));
    const selector =
      "#root :is(u, script, style, iframe, img:not([src='/icon.svg']), [onerror], a[href]:not([href^='http'], nav a))";
    new MutationObserver(() => {
      for (const element of document.querySelectorAll(selector)) window.report(element.outerHTML);
    }).observe(document, { childList: true, subtree: true });
  });
  return made;
}

test("markup in every kind of text stays text", async (t) => {
  const user = await stage(t);
  const [site, made] = [await serve(t, (_, response) => response.end()), await watch(user)];
  const markup = (kind) => `<u>${kind}</u><img src=${site.url} onerror=report(1)>`;
  const shows = (scope, ...kinds) => Promise.all(kinds.map((kind) => sees(scope, `<u>${kind}</u>`)));
  user.write("<u>file</u>", "");
  user.write("page.html", `${markup("old")}\n`);
  user.write("~/.pinfold/skills/one/SKILL.md", `---\nname: one\ndescription: ${markup("skill")}\n---\n`);
  await user.run("install", user.package("probe", ["steer"], { description: markup("about") }), "--yes");
  user.server(markup("server"));
  const page = await user.open("--name", markup("name"), "--append-system-prompt", markup("system"));
  await page.setViewportSize({ width: 1200, height: 3000 });

  user.model.will([
    think(markup("thought")),
    `${markup("answer")}\n\n<script>report(2)</script>\n\nin <code>${markup("raw")}</code> \`${markup("span")}\`\n\n`,
    `\`\`\`html"><u>\n${markup("code")}\n\`\`\`\n\n> \`\`\`html\n> ${markup("nested")}\n> \`\`\`\n\n|${markup("cell")}|\n|-|\n`,
    call("bash", { command: `echo '${markup("command")}' | sed s/command/output/` }),
    call("edit", { path: "page.html", edits: [{ oldText: "old", newText: "new" }] }),
    call("write", { path: "other.html", content: markup("written") }),
    call("<u>tool</u>", { [markup("key")]: markup("value") }),
    call("probe", { steps: [["read", { path: user.write("../<u>path</u>", "") }]] }),
  ]);
  user.model.will(new Error(markup("error")));
  await say(page, markup("prompt"));
  await shows(page.locator(".question"), "path");
  await click(page, "No");
  await click(page, "Thinking");
  await shows(
    page,
    "name",
    "prompt",
    "thought",
    "answer",
    "raw",
    "span",
    "code",
    "nested",
    "cell",
    "command",
    "output",
  );
  await shows(page, "old", "new", "written", "tool", "key", "value", "error");
  await idle(page);

  await editor(page).fill("@file");
  await shows(page.getByRole("listbox"), "file");
  await editor(page).fill("/skill:on");
  await shows(page.getByRole("listbox"), "skill");
  await say(
    page,
    steps(
      "probe",
      ["ui.notify", { message: markup("notice") }],
      ["ui.status", { key: "a", text: markup("status") }],
      ["ui.widget", { key: "a", lines: [`\u001b]8;;javascript:report(3)\u0007${markup("widget")}`] }],
      ["agent.send_custom", { customType: "note", content: markup("custom"), display: true }],
      ["ui.select", { title: markup("title"), options: [markup("option")] }],
    ),
  );
  await shows(page, "notice", "status", "widget", "custom", "title", "option");
  await click(page, "Cancel");

  await go(page, "Timeline");
  await shows(page.locator(".screen"), "tool", "path", "error");
  await page.getByRole("button", { name: "What was sent" }).last().click();
  await click(page, /System prompt/);
  await shows(dialog(page), "system", "prompt", "answer", "output");
  await page.keyboard.press("Escape");
  await go(page, "Tree");
  await page.getByRole("button", { name: "Label" }).first().click();
  await page.keyboard.insertText(markup("label"));
  await page.keyboard.press("Enter");
  await shows(page.locator(".screen"), "label", "prompt", "tool");
  await go(page, "Sessions");
  await shows(page.locator(".screen"), "name", "prompt");
  await go(page, "Packages");
  await shows(page.locator(".screen"), "about", "path", "server");
  await click(page.getByRole("article", { name: "probe" }), "Inspect");
  await shows(dialog(page), "about");
  await page.keyboard.press("Escape");
  const server = page.getByRole("article", { name: "mcp:farm" });
  await click(server, "Connect");
  await sees(server, /^connected$/);
  await click(server, "Inspect");
  await shows(dialog(page).getByRole("list"), "server");
  assert.deepEqual([made, site.asked], [[], []]);
});

test("an image is only a link, and a link leads only to the web, in a tab that knows nothing of ours", async (t) => {
  const user = await stage(t);
  const [site, made] = [await serve(t, (_, response) => response.end()), await watch(user)];
  await user.install("probe");
  const page = await user.open();
  const links = [
    "javascript:report(1)",
    "JaVa&#83;cript:report(2)",
    "data:text/html,x",
    "file:///notes",
    "/admit",
    "#token=0",
  ];
  user.model.will(
    `![a "chart"](${site.url}/chart.png?"onerror="report(3)) ${links.map((link) => `[link](${link})`).join(" ")} The end`,
  );
  await say(page, "Draw");
  await sees(page, "The end");
  await idle(page);
  assert.deepEqual(await page.locator(".markdown a[href]").allInnerTexts(), ['Image: a "chart"']);
  await say(page, steps("probe", ["ui.notify", { message: `${links.join(" ")} Sign in at ${site.url}/in?a=1&b=2.` }]));
  await sees(page.locator(".notice"), "Sign in at");
  const noticed = await page.locator(".notice a").evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));
  assert.deepEqual(noticed, [[`${site.url}/in?a=1&b=2`, "noopener noreferrer"]]);
  assert.deepEqual([made, site.asked], [[], []]);
  const [opened] = await Promise.all([
    user.context.waitForEvent("page"),
    page.getByRole("link", { name: /chart/ }).click(),
  ]);
  await opened.waitForURL(/chart\.png/);
  assert.deepEqual(await opened.evaluate(() => [window.opener, document.referrer]), [null, ""]);
});
