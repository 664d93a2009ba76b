import EventEmitter from "node:events";
import { native } from "#boot";
import { request } from "../host.js";
import { lackingError, lackingFunction } from "../lacking.js";
import { agentFolder, home, makeOwnFolders, temporaryFolder } from "../places.js";
import { defineLazily } from "../specifiers.js";
import { killChild } from "./child-process.js";
import { standardInput, standardOutput } from "./tty.js";

const [system, processor] = native.arguments[4].split("-");
const NODE_VERSION = "22.19.0";

/** The granted variables, and stand-ins for those that packages take for granted. */
const env: Record<string, string | undefined> = { HOME: home, ...Object.fromEntries(native.environment()) };
defineLazily(env, "TMPDIR", temporaryFolder);
defineLazily(env, "PI_CODING_AGENT_DIR", agentFolder, false);

/** The variables of `wanted` that the host would not give a child by itself. */
export function addedVariables(wanted: Record<string, unknown> = env): Record<string, string> {
  makeOwnFolders();
  // A child's home is the private folder, unless it could use something in the real one.
  const seesHome = request("grants.list").some((capability) => /^(read|write):~/.test(capability));
  const given: Record<string, unknown> = {
    HOME: seesHome ? undefined : home,
    TMPDIR: temporaryFolder(),
    ...Object.fromEntries(native.environment()),
  };
  // The package never saw the real PATH, so one that it has built would lack the system's folders.
  const added = Object.entries(wanted).filter(
    ([name, value]) => value !== undefined && value !== given[name] && name !== "PATH",
  );
  return Object.fromEntries(added.map(([name, value]) => [name, String(value)]));
}

function hrtime([seconds, nanoseconds] = [0, 0]): [number, number] {
  const elapsed = Math.round(performance.now() * 1e6) - (seconds * 1e9 + nanoseconds);
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = (): bigint => BigInt(Math.round(performance.now() * 1e6));

const process = {
  env,
  platform: system === "macos" ? "darwin" : system,
  arch: { x86_64: "x64", aarch64: "arm64" }[processor] ?? processor,
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION },
  release: { name: "node" },
  features: {},
  title: "pinfold",
  argv: ["node", `${native.arguments[1]}/node_modules/@earendil-works/pi-coding-agent/dist/cli.js`],
  execArgv: [],
  execPath: "node",
  pid: 0,
  hrtime,
  cwd: (): string => native.workspaceFolder,
  uptime: (): number => performance.now() / 1000,
  umask: (): number => 0o022,
  nextTick: (callback: (...args: unknown[]) => void, ...args: unknown[]): void =>
    queueMicrotask(() => callback(...args)),
  emitWarning: (warning: unknown): void => console.warn(warning),
  kill: (pid: number, signal?: string | number): boolean =>
    (pid === process.pid && signal === 0) || killChild(pid, signal),
  getBuiltinModule: (name: string): unknown => require(`node:${name.replace(/^node:/, "")}`),
  chdir: lackingFunction("process.chdir"),
  memoryUsage: lackingFunction("process.memoryUsage"),
  exit(): never {
    throw lackingError("process.exit");
  },
  [Symbol.toStringTag]: "process",
};

// Packages put it in the names of temporary and lock files, so it must differ between instances.
defineLazily(process, "pid", () => 2 ** 22 + Math.floor(Math.random() * 2 ** 24));
defineLazily(process, "stdin", standardInput);
defineLazily(process, "stdout", () => standardOutput(1));
defineLazily(process, "stderr", () => standardOutput(2));

// Most packages only want `env` or `cwd`, so the emitter is made on first use. No signal reaches a guest.
let emitter: EventEmitter | undefined;
const METHODS = [
  "on",
  "once",
  "off",
  "addListener",
  "prependListener",
  "removeListener",
  "removeAllListeners",
  "emit",
  "listeners",
  "listenerCount",
  "setMaxListeners",
  "getMaxListeners",
] as const;
for (const name of METHODS) {
  Reflect.set(process, name, (...args: unknown[]): unknown => {
    emitter ??= new EventEmitter();
    const result = Reflect.apply(emitter[name], emitter, args);
    return result === emitter ? process : result;
  });
}

export default process;
