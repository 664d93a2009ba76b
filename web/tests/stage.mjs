// A throwaway user with a scripted model, the built binary, and pages on it.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { promisify } from "node:util";
import { editor, launch, PATIENCE, WIDE } from "./browser.mjs";
import { scriptedModel } from "./model.mjs";

const { PINFOLD_BINARY, PINFOLD_PAGE, PINFOLD_PROBE, PATH } = process.env;

const browser = await launch();
after(() => browser.close());

export async function stage(t) {
  const root = realpathSync(mkdtempSync(`${tmpdir()}/pinfold-test-`));
  const [home, workspace] = [`${root}/home`, `${root}/work`];
  const cache = resolve(import.meta.dirname, "../../target/test-cache");
  for (const folder of [`${home}/.pinfold`, workspace, cache, `${root}/tmp`]) mkdirSync(folder, { recursive: true });
  // So that a guest compiles once.
  symlinkSync(cache, `${home}/.pinfold/cache`);
  const env = { PATH, HOME: home, TMPDIR: `${root}/tmp`, LANG: "C.UTF-8", AWS_EC2_METADATA_DISABLED: "true" };
  const context = await browser.newContext({ viewport: WIDE, permissions: ["clipboard-read", "clipboard-write"] });
  context.setDefaultTimeout(PATIENCE);
  const [children, faults, model] = [[], [], await scriptedModel(t)];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  if (PINFOLD_PAGE) {
    await context.route(/\/page\.(js|css)$/, (route) =>
      route.fulfill({ path: PINFOLD_PAGE + new URL(route.request().url()).pathname }),
    );
  }
  t.after(async () => {
    if (!t.passed && process.env.PINFOLD_SCREENSHOTS) {
      await context
        .pages()[0]
        ?.screenshot({ path: `${process.env.PINFOLD_SCREENSHOTS}/failed ${t.name.replace(/\W+/g, " ")}.png` });
    }
    await context.close();
    await Promise.all(children.map(({ child, exited }) => child.kill() && exited));
    rmSync(root, { recursive: true });
    assert.deepEqual(faults, []);
  });

  /** `~/x` is in the home folder, and `x` in the workspace. */
  const path = (name) => resolve(workspace, name.replace(/^~/, home));
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
    return path(name);
  };
  write("~/.pinfold/models.json", { providers: { test: model.provider } });
  write("~/.pinfold/settings.json", {
    defaultProvider: "test",
    defaultModel: "model",
    compaction: { keepRecentTokens: 5 },
  });

  const self = {
    context,
    model,
    env,
    path,
    write,
    read: (name) => readFileSync(path(name), "utf8"),
    /** Runs the binary to its end, and gives what it printed. */
    async run(...words) {
      const running = promisify(execFile)(PINFOLD_BINARY, words, { cwd: workspace, env });
      running.child.stdin.end();
      const { stdout, stderr } = await running.catch((failure) => failure);
      return stdout + stderr;
    },
    /** Lays out a package whose tool and command have its name, and take the steps of `tests/guests/probe`. */
    package(name, capabilities, manifest = {}) {
      write(`../${name}/extensions/main.wasm`, readFileSync(PINFOLD_PROBE));
      return dirname(
        write(`../${name}/package.json`, { name, version: "1.0.0", pinfold: { capabilities }, ...manifest }),
      );
    },
    async install(name, capabilities = []) {
      const flags = capabilities.map((one) => `--allow=${one}`);
      assert.match(await self.run("install", self.package(name, capabilities), ...flags), /Installed/);
    },
    /** Declares `server.cjs` as the MCP server `farm`. */
    server(description, entry = {}) {
      const script = write("../farm/server.cjs", readFileSync(`${import.meta.dirname}/server.cjs`));
      const farm = { command: process.execPath, args: [script, description], ...entry };
      write("~/.pinfold/mcp.json", { mcpServers: { farm } });
    },
    async start(...words) {
      const child = spawn(PINFOLD_BINARY, [...words, "--no-open"], { cwd: workspace, env });
      const [exited, complaints] = [once(child, "exit"), child.stderr.toArray()];
      children.push({ child, exited });
      const { value: address } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
      if (!address) assert.fail(String(await complaints));
      const { port, hash, origin } = new URL(address);
      return Object.assign(self, { address, port, origin, token: hash.replace("#token=", ""), child, exited });
    },
    async tab(address = self.address) {
      const page = await context.newPage();
      await page.goto(address);
      return page;
    },
    /** Starts `pinfold web`, and opens its page. */
    async open(...flags) {
      await self.start("web", ...flags);
      const page = await self.tab();
      await editor(page).waitFor();
      return page;
    },
  };
  return self;
}

/** The line that has a probe take these steps. */
export const steps = (name, ...all) => `/${name} ${JSON.stringify({ steps: all })}`;
