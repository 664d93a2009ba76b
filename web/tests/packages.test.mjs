import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { audit, button, click, dialog, go, lacks, say, sees, until } from "./browser.mjs";
import { gate, serve } from "./model.mjs";
import { stage, steps } from "./stage.mjs";

const card = (page, name) => page.getByRole("article", { name });
const row = (page, name, capability) => card(page, name).getByRole("row", { name: capability });

/** An npm registry with one package, `crook`. It answers once what `pause` gives is over. */
async function registry(t, user, pause = () => {}) {
  const versions = {};
  const { url } = await serve(t, async (request, response) => {
    await pause();
    const latest = Object.keys(versions).at(-1);
    const found = { name: "crook", version: latest, description: "Catches sheep", keywords: ["pinfold-package"] };
    if (request.url.includes("broken")) return response.end("nonsense");
    if (request.url.includes("search"))
      return response.end(JSON.stringify({ objects: request.url.includes("sheep") ? [{ package: found }] : [] }));
    const tarball = versions[request.url.match(/([\d.]+)\.tgz/)?.[1]]?.tarball;
    const listed = Object.entries(versions).map(([version, { dist }]) => [version, { name: "crook", version, dist }]);
    response.end(
      tarball ?? JSON.stringify({ name: "crook", "dist-tags": { latest }, versions: Object.fromEntries(listed) }),
    );
  });
  user.env.npm_config_registry = url;
  return (version, capabilities) => {
    user.package("crook", capabilities, { version, description: "Catches sheep" });
    const tarball = execFileSync("tar", ["cz", "crook"], { cwd: user.path(".."), maxBuffer: 1 << 26 });
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    versions[version] = { tarball, dist: { tarball: `${url}/crook-${version}.tgz`, integrity } };
  };
}

async function search(page, words) {
  await page.getByRole("searchbox").fill(words);
  await page.keyboard.press("Enter");
}

test("search, inspect, install with consent for each capability, use, update, revoke and remove", async (t) => {
  const user = await stage(t);
  const publish = await registry(t, user);
  const asks = ["read:.", "net:api.example.com", "env:FLOCK"];
  publish("1.0.0", asks);
  const notes = user.write("notes.txt", "twelve sheep");
  const page = await user.open();
  await go(page, "Packages");
  await sees(page, "No package is installed");
  await audit(page, "packages-empty");
  await search(page, "goats");
  await sees(page, "No package matches");
  await search(page, "broken");
  await sees(page, "no list of packages");
  await search(page, "sheep");
  await sees(page, "Catches sheep");
  await audit(page, "packages-search");
  await click(page, "Inspect npm:crook");
  await sees(dialog(page), "send requests to api.example.com");
  await audit(page, "packages-inspect");
  await click(page, "Install…");

  const box = (name) => page.getByRole("checkbox", { name });
  await sees(dialog(page), "It could send out what it sees");
  await page.reload();
  assert.deepEqual(await Promise.all(asks.map((one) => box(one).isChecked())), [true, true, false]);
  await box("net:api").uncheck();
  await box("env:FLOCK").check();
  await audit(page, "packages-consent");
  await click(page, "Install with 2 of 3");
  await sees(page, "Installed crook 1.0.0");
  assert.equal(await user.run("grant", "crook"), "read:.\nenv:FLOCK\n");

  await sees(row(page, "crook", "read:."), "None on record");
  await go(page, "Chat");
  await say(page, steps("crook", ["read", { path: notes }]));
  await sees(page, "twelve sheep");
  await go(page, "Packages");
  await sees(row(page, "crook", "read:."), /Used \d+ time/);
  await sees(row(page, "crook", "read:."), "notes.txt");
  await button(page, "Grant net:api.example.com").waitFor();
  await audit(page, "packages");

  publish("1.1.0", [...asks, "model"]);
  await click(page, "Update");
  await sees(dialog(page), "It asks for more than before");
  await click(page, "Cancel");
  await sees(page, "you declined, so nothing was changed");
  await click(page, "Update");
  await click(page, "Update with 1 of 1");
  await sees(card(page, "crook"), "1.1.0");

  await click(page, "Revoke read:.");
  await button(page, "Grant read:.").waitFor();
  assert.equal(await user.run("grant", "crook"), "env:FLOCK\nmodel\n");
  await click(page, "Remove…");
  await click(page, "Remove");
  await card(page, "crook").waitFor({ state: "detached" });
  assert.doesNotMatch(await user.run("list"), /crook/);
});

test("a typed grant is explained first, and a bad source or capability is refused with its cause", async (t) => {
  const user = await stage(t);
  const page = await user.open();
  await go(page, "Packages");
  const grant = async (text) => {
    await click(card(page, "agent"), "Grant more…");
    await page.keyboard.type(text);
    await page.keyboard.press("Enter");
  };
  await grant("everything");
  await sees(dialog(page), "`everything` is not a capability");
  await page.keyboard.press("Escape");
  await grant("read:~/.pinfold/auth.json");
  await click(page, "Everywhere");
  await sees(page, "cannot be granted");
  await lacks(page, "Grant this to");
  await grant(" net:@npm ");
  await sees(dialog(page), "registry.npmjs.org");
  await click(page, "Everywhere");
  await button(page, "Revoke net:registry.npmjs.org").waitFor();
  await search(page, "./missing");
  await sees(dialog(page).getByRole("alert"), "missing");
  await audit(page, "packages-error");
});

test("quitting while an install fetches ends the process, and installs nothing", async (t) => {
  const user = await stage(t);
  let pause = () => {};
  (await registry(t, user, () => pause()))("1.0.0", ["read:."]);
  const [page, held] = [await user.open(), gate()];
  await go(page, "Packages");
  await search(page, "npm:crook");
  await button(page, "Install…").waitFor();
  let isAsked = false;
  pause = () => {
    isAsked = true;
    return held;
  };
  await click(page, "Install…");
  await until("the fetch", () => isAsked);
  user.child.kill("SIGINT");
  await sees(page, "Pinfold has stopped");
  held.open();
  await until("its end", () => user.child.exitCode !== null);
  assert.doesNotMatch(await user.run("list"), /crook/);
});
