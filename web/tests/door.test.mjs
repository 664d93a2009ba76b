// The rules that need a browser, a package or a command. `tests/web/door.rs` has those of the port itself.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, editor, go, idle, say, sees } from "./browser.mjs";
import { call, serve } from "./model.mjs";
import { stage, steps } from "./stage.mjs";

test("without this run's token the page shows nothing, and the token leaves the address", async (t) => {
  const user = await stage(t);
  await user.start("web");
  for (const address of [user.origin, `${user.origin}/#token=${"0".repeat(64)}`]) {
    await sees(await user.tab(address), "This page needs its token");
  }
  await audit(user.context.pages()[1], "refused");
  const page = await user.tab();
  await editor(page).waitFor();
  assert(!page.url().includes(user.token));
  assert.deepEqual(await user.context.cookies(), []);
});

test("a page on another port cannot connect even with the token, or frame ours", async (t) => {
  const user = await stage(t);
  const own = await user.open();
  const site = await serve(t, (_, response) =>
    response.setHeader("content-type", "text/html").end(`<iframe src="${user.address}"></iframe>`),
  );
  const connects = (page) =>
    page.evaluate(
      ([port, token]) =>
        new Promise((resolve) => {
          const socket = new WebSocket(`ws://127.0.0.1:${port}/socket`, ["pinfold", token]);
          socket.onmessage = () => resolve(true);
          socket.onclose = () => resolve(false);
        }),
      [user.port, user.token],
    );
  const other = await user.tab(site.url);
  assert.deepEqual([await connects(own), await connects(other)], [true, false]);
  assert.equal(await other.frames()[1].locator("#root").count(), 0);
  assert.equal(await other.evaluate(() => localStorage.length), 0);
});

test("the content security policy stops markup, scripts and images that got past everything else", async (t) => {
  const user = await stage(t);
  const [page, site] = [await user.open(), await serve(t, (_, response) => response.end())];
  const stopped = await page.evaluate(async (url) => {
    const fails = (attempt) =>
      Promise.try(attempt).then(
        () => false,
        () => true,
      );
    const add = (tag, fields) => document.body.append(Object.assign(document.createElement(tag), fields));
    return [
      await fails(() => add("div", { innerHTML: "<b>markup</b>" })),
      await fails(() => add("script", { textContent: "window.ran = true" })),
      await fails(() => fetch(url, { mode: "no-cors" })),
      await fails(() => new Promise((onload, onerror) => add("img", { src: url, onload, onerror }))),
    ];
  }, site.url);
  assert.deepEqual(stopped, [true, true, true, true]);
  assert.deepEqual(site.asked, []);
});

test("with net:localhost, a package reaches another server and not this one, from any process", async (t) => {
  const user = await stage(t);
  await user.install("probe", ["net:localhost", "net:127.0.0.1"]);
  const [page, site] = [await user.open(), await serve(t, (_, response) => response.end("an open server"))];
  await say(page, steps("probe", ["fetch", { url: site.url }]));
  await sees(page, "an open server");
  await say(page, steps("probe", ["fetch", { url: user.origin }]));
  await sees(page, `tried to reach 127.0.0.1:${user.port}, which no grant opens`);
  await go(page, "Timeline");
  await sees(page, "refused, and no grant allows it");
  assert.equal(await page.getByRole("button", { name: "Grant…" }).count(), 0);

  const elsewhere = (url) => user.run("call", "probe", JSON.stringify({ steps: [["fetch", { url }]] }));
  assert.match(await elsewhere(`http://localhost:${site.port}`), /an open server/);
  assert.match(await elsewhere(`http://localhost:${user.port}`), /which no grant opens/);
});

test("nor does a confined command, directly or by its proxy, and it finds the token nowhere", async (t) => {
  const user = await stage(t);
  const site = await serve(t, (_, response) => response.end("an open server"));
  const page = await user.open("--grant", "net:localhost", "--grant", "net:127.0.0.1", "--grant", "read:~/.pinfold");
  const run = async (command) => {
    const word = `done ${user.model.requests.length}`;
    user.model.will(call("bash", { command }), word);
    await say(page, "Run");
    await sees(page, word);
    await idle(page);
    return user.model.requests.at(-1).messages.at(-1).content;
  };
  const fetching = (port) => `for by in '*' ''; do curl -sS -m 60 --noproxy "$by" http://localhost:${port}/; done`;
  assert.equal((await run(fetching(site.port))).match(/an open server/g).length, 2);
  const refused = await run(fetching(user.port));
  assert.match(refused, /which no grant opens/);
  assert.doesNotMatch(refused, /doctype/);

  await run(
    "{ env; cat /proc/$PPID/cmdline /proc/$PPID/environ; grep -rah '' ~/.pinfold/{doors,audit,sessions}; } >seen 2>&1; true",
  );
  assert.match(user.read("seen"), /PATH=/);
  assert(!user.read("seen").includes(user.token));
});
