import { home } from "../places.js";
import { SIGNALS } from "./constants.js";

export { temporaryFolder as tmpdir } from "../places.js";

export const EOL = "\n";
export const devNull = "/dev/null";
export const constants = { signals: SIGNALS, errno: {} };
export const homedir = (): string => home;
export const platform = (): string => process.platform;
export const arch = (): string => process.arch;
export const type = (): string => (process.platform === "darwin" ? "Darwin" : "Linux");
export const endianness = (): string => "LE";
export const availableParallelism = (): number => 1;
/** A guest has one thread and is shown no more of the machine than this. */
export const cpus = (): object[] => [
  { model: "unknown", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } },
];
export const networkInterfaces = (): object => ({
  lo: [{ address: "127.0.0.1", netmask: "255.0.0.0", family: "IPv4", internal: true }],
});
export const uptime = (): number => process.uptime();
/** The kernel's version is not told to guests. */
export const release = (): string => "";
/** Nor is the machine's name, which packages mostly want for the owner of a lock file. */
export const hostname = (): string => "localhost";

export function userInfo(): object {
  return { username: home.slice(home.lastIndexOf("/") + 1), homedir: home, shell: null, uid: -1, gid: -1 };
}
