// The parts of Node that few packages use. The test compares what each probe gives here with what it gives on Pi.
import crypto from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { DatabaseSync } from "node:sqlite";
import vm from "node:vm";
import { Worker } from "node:worker_threads";
import zlib from "node:zlib";

const key = Buffer.alloc(32, 7);
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const fails = (act) =>
  Promise.try(act).then(
    () => "no error",
    (error) => error.code ?? error.name,
  );

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

type Erased = {
  first: string;
  second: number;
};

function thrower(_unused?: Erased): never {
  throw new Error("here");
}

const probes = {
  async sockets() {
    const server = net.createServer((socket) => socket.on("data", (data) => socket.end(`got ${data}`)));
    const client = net.connect(await listening(server), "127.0.0.1");
    client.write("this");
    const answer = (await client.setEncoding("utf8").toArray()).join("");
    const { port } = server.address();
    await new Promise((resolve) => server.close(resolve));
    return [answer, (await once(net.connect(port, "127.0.0.1"), "error"))[0].code];
  },
  async server() {
    const server = http.createServer(async (request, response) => {
      const body = (await request.setEncoding("utf8").toArray()).join("");
      response.writeHead(201, { "x-seen": request.headers["x-probe"] }).write(`${request.method} ${request.url} `);
      response.end(body);
    });
    const url = `http://127.0.0.1:${await listening(server)}/path?a=1`;
    const reply = await fetch(url, { method: "POST", body: "körper", headers: { "x-probe": "yes" } });
    const seen = [reply.status, reply.headers.get("x-seen"), await reply.text()];
    server.close();
    return seen;
  },
  async webSocket() {
    const server = http.createServer().on("upgrade", (request, socket) => {
      const accept = crypto.hash(
        "sha1",
        `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`,
        "base64",
      );
      socket.write(
        `HTTP/1.1 101 Switching\r\nupgrade: websocket\r\nconnection: Upgrade\r\nsec-websocket-accept: ${accept}\r\n\r\n`,
      );
      socket.once("data", (frame) => {
        const text = frame.subarray(6).map((byte, index) => byte ^ frame[2 + (index % 4)]);
        socket.end(Buffer.concat([Buffer.from([0x81, text.length]), text.reverse()]));
      });
    });
    const socket = new WebSocket(`ws://127.0.0.1:${await listening(server)}`);
    socket.onopen = () => socket.send("abc");
    const { data } = await new Promise((resolve, reject) =>
      Object.assign(socket, { onmessage: resolve, onerror: reject }),
    );
    server.close();
    return data;
  },
  async sqlite() {
    const first = new DatabaseSync("notes.db");
    first.exec(
      "create table note (id integer primary key, text text unique, data blob); create virtual table words using fts5(text)",
    );
    const added = first.prepare("insert into note (text, data) values (?, ?)").run("één", new Uint8Array([1, 2]));
    first.prepare("insert into words values (:text)").run({ text: "stray sheep" });
    const twice = await fails(() => first.prepare("insert into note (text) values ('één')").run());
    first.close();
    const second = new DatabaseSync("notes.db", { readOnly: true });
    const found = second.prepare("select text from words where words match 'sheep'").get();
    return [added, twice, second.prepare("select *, 0.5 as half, null as absent from note").all(), found];
  },
  vm() {
    const context = vm.createContext({ count: 1 });
    vm.runInContext("count += 1; var made = typeof process", context);
    return [
      context.count,
      context.made,
      vm.runInNewContext("a * 2", { a: 21 }),
      new vm.Script("1 + 1").runInThisContext(),
    ];
  },
  async worker() {
    const code = `const { parentPort, workerData, isMainThread } = require("node:worker_threads");
      parentPort.once("message", (number) => parentPort.postMessage([number + workerData, isMainThread]));`;
    const worker = new Worker(code, { eval: true, workerData: 2 });
    worker.postMessage(40);
    const [answer] = await once(worker, "message");
    await worker.terminate();
    return answer;
  },
  async ciphers() {
    const sealed = ["aes-256-cbc", "aes-256-ctr", "aes-256-gcm"].map((name) => {
      const cipher = crypto.createCipheriv(name, key, Buffer.alloc(name.endsWith("gcm") ? 12 : 16));
      const text =
        cipher.update("some ", "utf8", "hex") + cipher.update("longer secret", "utf8", "hex") + cipher.final("hex");
      return name.endsWith("gcm") ? [text, hex(cipher.getAuthTag())] : text;
    });
    const open = (tag) => {
      const decipher = crypto
        .createDecipheriv("aes-256-gcm", key, Buffer.alloc(12))
        .setAuthTag(Buffer.from(tag, "hex"));
      return decipher.update(sealed[2][0], "hex", "utf8") + decipher.final("utf8");
    };
    return [sealed, open(sealed[2][1]), await fails(() => open("00".repeat(16)))];
  },
  derivation: () => [
    hex(crypto.pbkdf2Sync("word", "salt", 10, 20, "sha256")),
    hex(crypto.scryptSync("word", "salt", 16, { N: 16 })),
    hex(crypto.hkdfSync("sha256", "word", "salt", "info", 16)),
  ],
  signatures: () =>
    [
      ["ed25519", {}, null],
      ["ec", { namedCurve: "P-256" }, "sha256"],
      ["rsa", { modulusLength: 1024 }, "sha256"],
    ].map(([kind, options, digest]) => {
      const pair = crypto.generateKeyPairSync(kind, options);
      const signature = crypto.sign(digest, key, pair.privateKey.export({ type: "pkcs8", format: "pem" }));
      const checker = crypto.createPublicKey(pair.publicKey.export({ type: "spki", format: "pem" }));
      return [
        checker.asymmetricKeyType,
        ...[key, Buffer.alloc(1)].map((data) => crypto.verify(digest, data, checker, signature)),
      ];
    }),
  async subtle() {
    const secret = await crypto.subtle.importKey("raw", key, "AES-GCM", false, ["encrypt"]);
    const signer = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
    return [
      hex(await crypto.subtle.encrypt({ name: "AES-GCM", iv: new Uint8Array(12) }, secret, key)),
      hex(await crypto.subtle.sign("HMAC", signer, key)),
    ];
  },
  brotli: () => String(zlib.brotliDecompressSync(zlib.brotliCompressSync("again ".repeat(9)))),
  async webAssembly() {
    const adder = Buffer.from(
      "0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b",
      "hex",
    );
    return (await WebAssembly.instantiate(adder)).instance.exports.add(40, 2);
  },
  zones: () =>
    ["Asia/Kolkata", "America/New_York"].flatMap((timeZone) =>
      [0, 6].map((month) => new Date(Date.UTC(2024, month, 1, 2)).toLocaleString("en-US", { timeZone })),
    ),
  modes() {
    fs.writeFileSync("secret", "", { mode: 0o600 });
    fs.writeFileSync("script", "");
    fs.chmodSync("script", 0o755);
    return ["secret", "script"].map((name) => (fs.statSync(name).mode & 0o777).toString(8));
  },
  lines: () => Promise.try(thrower).catch((error) => /\.ts:(\d+)/.exec(error.stack)[1]),
};

export default (pi) =>
  pi.registerTool({
    name: "probe",
    description: "Runs every probe",
    parameters: { type: "object", properties: {} },
    async execute() {
      const lines = [];
      for (const [name, probe] of Object.entries(probes))
        lines.push(
          `${name} ${await Promise.try(probe).then(JSON.stringify, (error) => `FAILED ${error} ${error.stack}`)}`,
        );
      return { content: [{ type: "text", text: lines.join("\n") }] };
    },
  });
