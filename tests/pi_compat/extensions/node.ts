// Uses Node as packages do. The test compares what each probe gives here with what it gives on Pi.
import assert from "node:assert";
import { exec, execFile, execFileSync, execSync, spawn, spawnSync } from "node:child_process";
import crypto from "node:crypto";
import EventEmitter, { on, once } from "node:events";
import * as fs from "node:fs";
import fsp from "node:fs/promises";
import http from "node:http";
import { createRequire } from "node:module";
import { isIP } from "node:net";
import { hostname, tmpdir } from "node:os";
import path from "node:path";
import querystring from "node:querystring";
import { createInterface } from "node:readline";
import { PassThrough, Readable } from "node:stream";
import consumers from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, parse, pathToFileURL } from "node:url";
import util from "node:util";
import zlib from "node:zlib";
import { parseFrontmatter, truncateTail } from "@mariozechner/pi-coding-agent";
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { Type } from "@sinclair/typebox";
import { Value } from "typebox/value";

const failure = (act) =>
  Promise.try(act).then(
    () => "no error",
    (error) => [error.name, error.code, error.syscall, error.status],
  );

const probes = {
  path: () => [
    path.join("a", "../b", "c/"),
    path.relative("/a/b", "/a/c"),
    path.parse("/a/b.tar.gz"),
    path.resolve("x") === `${process.cwd()}/x`,
  ],
  files() {
    fs.mkdirSync("a/b/c", { recursive: true });
    fs.writeFileSync("a/one.txt", "héllo");
    fs.appendFileSync("a/one.txt", Buffer.from(" 世界"));
    fs.symlinkSync("one.txt", "a/link");
    fs.cpSync("a/b", "a/copy", { recursive: true });
    fs.copyFileSync("a/one.txt", "a/b/two.txt");
    fs.renameSync("a/b/two.txt", "a/b/three.txt");
    fs.utimesSync("a/one.txt", 1000, new Date(2_000_000));
    const kinds = fs
      .readdirSync("a", { withFileTypes: true })
      .map((entry) => [entry.name, entry.isDirectory(), entry.isSymbolicLink()]);
    const { size, mtimeMs } = fs.statSync("a/link");
    const found = [
      kinds,
      size,
      mtimeMs,
      fs.readdirSync("a/b", { recursive: true }),
      path.relative(".", fs.realpathSync("a/link")),
    ];
    fs.rmSync("a/b", { recursive: true });
    return [
      found,
      fs.readFileSync("a/one.txt", "utf8"),
      fs.existsSync("a/b"),
      fs.statSync("a/b", { throwIfNoEntry: false }),
    ];
  },
  async descriptors() {
    const handle = await fsp.open(path.join(await fsp.mkdtemp(path.join(tmpdir(), "probe-")), "file"), "wx+");
    await handle.write("0123456789");
    await handle.write(Buffer.from("ab"), 0, 2, 4);
    const { bytesRead, buffer } = await handle.read(Buffer.alloc(6), 1, 4, 3);
    await handle.truncate(3);
    const { size } = await handle.stat();
    await handle.close();
    fs.writeFileSync("/dev/null", "gone");
    return [bytesRead, buffer, size, await util.promisify(fs.readFile)("a/one.txt", "hex")];
  },
  bigStats() {
    const stats = fs.statSync("a/one.txt", { bigint: true });
    return [typeof stats.size, String(stats.mtimeNs), stats.mtime, stats.isFile()];
  },
  async transfers() {
    await fsp.writeFile("chunks", Readable.from(["ab", Buffer.from("c\nd")]));
    const handle = await fsp.open("chunks", "r+");
    const found = [
      await new Promise((resolve) => fs.read(handle.fd, Buffer.alloc(2), 0, 2, 1, (...given) => resolve(given))),
      await util.promisify(fs.write)(handle.fd, "A", 0),
      await handle.read({ buffer: Buffer.alloc(2), position: 0 }),
      await handle.datasync(),
      await Array.fromAsync(handle.readLines()),
    ];
    fs.cpSync("a/one.txt", "chunks", { force: false });
    return [
      found,
      await consumers.text(fs.createReadStream("chunks")),
      await consumers.json(Readable.from(["[", "1]"])),
    ];
  },
  async globs() {
    fs.mkdirSync("tree/in/skipped", { recursive: true });
    for (const name of ["a.ts", ".b.ts", "in/c.ts", "in/d.md", "in/skipped/e.ts"]) fs.writeFileSync(`tree/${name}`, "");
    return [
      ["tree/**/*.ts", "./tree/*", "tree/*/", "tree/{a.ts,in/*.md}", "gone/*"].map((pattern) =>
        fs.globSync(pattern).sort(),
      ),
      fs.globSync(path.resolve("tree/*.ts")).map((found) => found === path.resolve("tree/a.ts")),
      (await Array.fromAsync(fsp.glob("**/*.ts", { cwd: "tree", exclude: ["**/skipped/**"] }))).sort(),
      ["a/b.ts", "a/b.md"].map((name) => path.matchesGlob(name, "**/*.ts")),
    ];
  },
  stacks() {
    const [error, captured] = [new RangeError("too far"), new TypeError("captured")];
    Error.captureStackTrace(captured);
    const replaced = Object.assign(new Error("x"), { stack: "mine" });
    return [error, captured, replaced].map(({ stack }) => stack.split("\n")[0]);
  },
  fileErrors: () =>
    Promise.all(
      [
        () => fs.readFileSync("gone"),
        () => fs.readFileSync("a"),
        () => fs.mkdirSync("a"),
        () => fs.rmdirSync("a"),
        () => fsp.writeFile("a/one.txt", "", { flag: "wx" }),
        () => fs.readdirSync("a/one.txt"),
      ].map(failure),
    ),
  async watching() {
    const watcher = fs.watch("a");
    fs.writeFileSync("a/new", "");
    return once(watcher, "change").finally(() => watcher.close());
  },
  async streams() {
    await pipeline(
      Readable.from(["one\r\n", "tw", "o\nthree"]),
      new PassThrough(),
      zlib.createGzip(),
      zlib.createGunzip(),
      fs.createWriteStream("lines"),
    );
    const web = new Response("a€").body.pipeThrough(new TextDecoderStream());
    return [
      await Array.fromAsync(createInterface({ input: fs.createReadStream("lines") })),
      await Array.fromAsync(web),
    ];
  },
  async order() {
    const seen = [];
    clearTimeout(+setTimeout(() => seen.push("never"), 1));
    const immediate = new Promise((resolve) => setImmediate(() => resolve(seen.push("immediate"))));
    process.nextTick(() => seen.push("tick"));
    await immediate;
    await new Promise((resolve) => {
      const interval = setInterval(() => seen.push("interval") === 4 && resolve(clearInterval(interval)), 5);
    });
    await sleep(20);
    return [seen, await failure(() => sleep(10_000, 0, { signal: AbortSignal.timeout(1) }))];
  },
  async children() {
    const child = spawn("sh", ["-c", "read line; echo $line $EXTRA; echo bad >&2; exit 3"], {
      env: { ...process.env, EXTRA: "extra" },
    });
    child.stdin.end("typed\n");
    const closed = once(child, "close");
    const output = await Promise.all(
      [child.stdout, child.stderr].map(async (stream) => (await stream.toArray()).join("")),
    );
    const sleeper = spawn("sh", ["-c", "exec sleep 60"], { stdio: "ignore" });
    process.kill(sleeper.pid);
    const timedOut = await new Promise((resolve) =>
      execFile("sh", ["-c", "exec sleep 60"], { timeout: 20 }, (error) => resolve(error.killed)),
    );
    return [
      output,
      await closed,
      sleeper.signalCode ?? (await once(sleeper, "exit"))[1],
      timedOut,
      await util.promisify(exec)("echo hi"),
    ];
  },
  syncChildren: async () => [
    execSync("ls", { cwd: "a", encoding: "utf8" }),
    spawnSync("sh", ["-c", "cat"], { input: "in" }).stdout,
    await failure(() => execFileSync("sh", ["-c", "exit 4"])),
    spawnSync("no-such-program").error.code,
  ],
  exec: async (_url, pi) => [
    await pi.exec("sh", ["-c", "echo out; echo err >&2; exit 2"]),
    await pi.exec("sh", ["-c", "exec sleep 60"], { timeout: 20 }),
  ],
  crypto: async () => [
    ["md5", "sha1", "sha256", "sha512"].map((name) =>
      crypto.createHash(name).update("a").update(Buffer.from("b")).digest("base64url"),
    ),
    crypto.createHmac("sha256", "k".repeat(100)).update("text").digest("hex"),
    Buffer.from(await crypto.subtle.digest("SHA-384", new Uint8Array(3))).toString("hex"),
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab]/.test(crypto.randomUUID()),
    crypto.randomBytes(5).length,
  ],
  urls() {
    const url = new URL("../b c?x=1&x=%E2%82%AC+y#top", "https://user@BÜCHER.example:443/a/b/");
    url.searchParams.append("q", "a&b ~");
    url.port = "8080";
    return [
      url.href,
      url.origin,
      url.searchParams.getAll("x"),
      URL.canParse("nope"),
      fileURLToPath(pathToFileURL("/a b/%#")),
      parse("http://a/b?c=1", true).query,
      querystring.stringify({ a: [1, 2] }),
      ["::1", "1.2.3.4", "1.2.3"].map(isIP),
    ];
  },
  util: async () => [
    util.format("%s %d %j", "a", 1, { b: 2 }, new Map([[1, [2]]])),
    util.isDeepStrictEqual({ a: new Set([1]) }, { a: new Set([1]) }),
    util.stripVTControlCharacters("\x1b[1mbold\x1b[22m"),
    structuredClone({ when: new Date(0), inner: [new Map()] }),
    await failure(() => assert.deepStrictEqual([1], [2])),
    typeof hostname(),
    createRequire(import.meta.url)("path") === path,
    path.basename(import.meta.filename) === path.basename(__filename),
  ],
  async events() {
    const emitter = new (class extends EventEmitter {})();
    const later = on(emitter, "item", { close: ["end"] });
    emitter.emit("item", 1, 2);
    emitter.emit("end");
    return [await Array.fromAsync(later), await failure(() => emitter.emit("error", new RangeError("x")))];
  },
  text() {
    const bytes = Buffer.from("a€😀");
    const decoder = new TextDecoder();
    const pieces = [...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
    return [
      pieces,
      new StringDecoder().write(bytes.subarray(0, 2)),
      Buffer.from("-_8", "base64url"),
      bytes.toString("latin1", 1, 3),
      Buffer.byteLength("\ud800"),
      zlib.inflateSync(zlib.deflateSync("z")),
    ];
  },
  intl: () => [
    [...new Intl.Segmenter().segment("e\u0301👨‍👩‍👧🇩🇪")].map(({ index }) => index),
    [...new Intl.Segmenter("en", { granularity: "word" }).segment("can't stop, now")].map(({ segment, isWordLike }) => [
      segment,
      isWordLike,
    ]),
    [
      (1234567.8916).toLocaleString("en-US"),
      new Intl.NumberFormat("en", { notation: "compact" }).format(1520),
      (0.5).toLocaleString("en-US", { style: "currency", currency: "USD" }),
    ],
    ["a10", "B1", "a2"].sort(new Intl.Collator("en", { numeric: true }).compare),
    ["b", "A", "a", "B", "é"].sort((left, right) => left.localeCompare(right)),
  ],
  dates() {
    const date = new Date("2026-03-05T14:07:09Z");
    const utc = { timeZone: "UTC" };
    const styles = [
      {},
      { month: "short", day: "numeric" },
      { month: "long", year: "numeric" },
      { hour: "2-digit", minute: "2-digit" },
      { hour: "numeric", minute: "2-digit", hour12: false, timeZoneName: "short" },
      { dateStyle: "medium", timeStyle: "short" },
      { dateStyle: "full", timeStyle: "long" },
    ];
    const texts = [
      ...styles.map((style) => date.toLocaleString("en-US", { ...style, ...utc })),
      ...["en-US", "en-GB", "sv-SE"].flatMap((locale) => [
        date.toLocaleDateString(locale, utc),
        date.toLocaleTimeString(locale, utc),
      ]),
      new Date(Number.NaN).toLocaleString(),
    ];
    return [texts, new Intl.DateTimeFormat("en-CA", utc).formatToParts(date)];
  },
  async fetch(url) {
    const posted = await fetch(`${url}/echo?a=1`, {
      method: "POST",
      headers: { "X-Probe": "yes" },
      body: "€".repeat(100_000),
    });
    const moved = await fetch(`${url}/moved`, { method: "POST", body: new URLSearchParams({ a: "b" }) });
    const slow = await fetch(`${url}/slow`, { signal: AbortSignal.timeout(1000) })
      .then((reply) => reply.text())
      .catch((error) => error.name);
    return [
      posted.headers.get("content-type"),
      await posted.json(),
      moved.redirected,
      await moved.clone().json(),
      (await moved.text()).length,
      slow,
    ];
  },
  async http(url) {
    const [reply] = await once(
      http.request(`${url}/echo`, { method: "PUT", headers: { "content-length": 4 } }).end("body"),
      "response",
    );
    return [reply.statusCode, (await reply.setEncoding("utf8").toArray()).join("")];
  },
  libraries: () => [
    [visibleWidth("日本👨‍👩‍👧"), truncateToWidth("\x1b[1mlong line", 6), wrapTextWithAnsi("one two three", 7)],
    Value.Check(Type.Object({ a: Type.Optional(Type.Number()) }), { a: "1" }),
    parseFrontmatter("---\nlist: [1, two]\n---\nbody"),
    truncateTail("a\nb\nc", { maxLines: 2 }),
  ],
};

export default (pi) =>
  pi.registerTool({
    name: "probe",
    description: "Runs every probe",
    parameters: Type.Object({ url: Type.String() }),
    async execute(_id, { url }) {
      const lines = [];
      for (const [name, probe] of Object.entries(probes)) {
        lines.push(
          `${name} ${await Promise.try(probe, url, pi).then(JSON.stringify, (error) => `FAILED ${error} ${error.stack}`)}`,
        );
      }
      return { content: [{ type: "text", text: lines.join("\n") }] };
    },
  });
