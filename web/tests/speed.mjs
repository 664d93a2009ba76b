// For `cargo bench --bench compare -- web`: speed.mjs <binary> <session file> <its last words>
// It prints its samples as JSON, in milliseconds. Chromium is already running, as a user's browser is.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { editor, launch, WIDE } from "./browser.mjs";

const ROUNDS = 5;
const [binary, session, lastWords] = process.argv.slice(2);
const samples = { starts: [], reloads: [], keys: [], trees: [] };

/** Looks at every frame, where Playwright's own waits would back off. */
const drawn = (page, selector) =>
  page.waitForFunction(
    ([selector, words]) => {
      const found = [...document.querySelectorAll(selector)].findLast((one) => one.textContent.includes(words));
      const top = found?.checkVisibility({ visibilityProperty: true }) && found.getBoundingClientRect().top;
      return top > 0 && top < innerHeight && document.querySelector("textarea") !== null;
    },
    [selector, selector === "li" ? lastWords : "Here"],
  );

async function timed(name, work) {
  const started = performance.now();
  await work();
  samples[name].push(performance.now() - started);
}

const browser = await launch();
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage({ viewport: WIDE });
  let server;
  await timed("starts", async () => {
    server = spawn(binary, ["web", "--no-open", "--session", session], { stdio: ["ignore", "pipe", "ignore"] });
    const [address] = await once(createInterface(server.stdout), "line");
    await page.goto(address, { waitUntil: "commit" });
    await drawn(page, "li");
  });
  await timed("reloads", () => page.reload({ waitUntil: "commit" }).then(() => drawn(page, "li")));

  // From the key's own timestamp, through React's work and the layout. Waiting for the next frame is left out.
  await editor(page).evaluate((element) => {
    let pressed;
    window.keys = [];
    element.addEventListener("keydown", (event) => {
      pressed = event.timeStamp;
    });
    addEventListener("input", () => element.getBoundingClientRect() && window.keys.push(performance.now() - pressed));
  });
  await editor(page).pressSequentially("The quick brown fox jumps over the lazy dog, twice. ".repeat(2), { delay: 20 });
  samples.keys.push(...(await page.evaluate(() => window.keys)));

  await timed("trees", () => page.keyboard.press("Alt+Shift+Digit3").then(() => drawn(page, ".node")));
  await page.close();
  server.kill();
  await once(server, "exit");
}
await browser.close();
console.log(JSON.stringify(samples));
