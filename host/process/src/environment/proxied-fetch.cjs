// Node loads this first in a confined command, so that `fetch` goes through Pinfold's proxy.
// It loads nothing and changes nothing else until a program fetches from another machine.

const DISPATCHERS = ["undici.globalDispatcher.2", "undici.globalDispatcher.1"].map((name) => Symbol.for(name));
const LOCAL = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[?::1\]?|)$/;
const proxy = process.env.HTTP_PROXY;
const original = globalThis.fetch;

/** Calls back once, with a socket to the host or with an error. */
function open(host, port, callback) {
  if (LOCAL.test(host)) {
    const socket = require("node:net").connect({ host, port });
    return whenReady(socket, "connect", callback);
  }
  const path = host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
  const request = require("node:http").request(proxy, { method: "CONNECT", path, agent: false });
  request.once("error", callback).once("connect", (response, socket) => {
    if (response.statusCode === 200) return callback(null, socket);
    socket.destroy();
    callback(new Error(`the proxy answered ${response.statusCode} for ${path}`));
  });
  request.end();
}

function whenReady(socket, event, callback) {
  socket.once("error", callback).once(event, () => callback(null, socket.off("error", callback)));
}

/** A `connect` function for undici, which is what `fetch` is made of. */
function connector(tlsOptions) {
  return ({ hostname, protocol, port, servername }, callback) => {
    const isSecure = protocol === "https:";
    const host = hostname.replace(/^\[|\]$/g, "");
    open(host, Number(port) || (isSecure ? 443 : 80), (error, socket) => {
      if (error || !isSecure) return callback(error, socket?.setNoDelay());
      const name = require("node:net").isIP(host) ? undefined : servername || host;
      const options = { servername: name, ...tlsOptions, host, socket, ALPNProtocols: ["http/1.1"] };
      whenReady(require("node:tls").connect(options), "secureConnect", callback);
    });
  };
}

/** Replaces a plain dispatcher. A mock, or one that connects in its own way, is the program's choice. */
function dispatchThroughProxy() {
  // Node makes its dispatcher when one of fetch's classes is first used.
  new Headers();
  const key = DISPATCHERS.find((name) => globalThis[name]);
  const agent = globalThis[key];
  if (!/^_?Agent$/.test(agent?.constructor.name)) return;
  const options = agent[Object.getOwnPropertySymbols(agent).find((name) => name.description === "options")];
  if (typeof options?.connect === "function") return;
  globalThis[key] = new agent.constructor({ ...options, connect: connector(options?.connect) });
}

function isRemote(input) {
  try {
    return !LOCAL.test(new URL(input?.url ?? input).hostname);
  } catch {
    // `fetch` reports a bad address itself.
    return false;
  }
}

if (proxy && original) {
  globalThis.fetch = function fetch(input, init = undefined) {
    if (isRemote(input)) dispatchThroughProxy();
    return original(input, init);
  };
}
