// The socket to Pinfold, which mends itself, and calls over it.

import type { Call, Reply, Update } from "./protocol.d.ts";
import { change, receive, remark } from "./store.ts";

/** What a call gives. */
export type Given<C extends Call> = [Extract<Reply, { type: C["type"] }>] extends [never]
  ? undefined
  : Extract<Reply, { type: C["type"]; data: unknown }>["data"];

const TOKEN = "token";
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 3000;

const waiting = new Map<number, { resolve: (data: never) => void; reject: (error: Error) => void }>();
let socket: WebSocket | undefined;
let calls = 0;

/** Takes the secret out of the address, so that no bookmark or screenshot has it. */
function secret(): string {
  const given = location.hash.match(/^#token=(\w+)/)?.[1];
  if (given) history.replaceState(null, "", "/");
  return given ?? localStorage.getItem(TOKEN) ?? "";
}

/** The token, or nothing if Pinfold knows neither the secret nor the token of an earlier visit. */
async function admit(given: string): Promise<string | undefined> {
  for (const one of new Set([given, localStorage.getItem(TOKEN) ?? ""])) {
    const response = await fetch("/admit", { method: "POST", headers: { authorization: `Bearer ${one}` } });
    if (response.ok) return response.text();
  }
  return undefined;
}

/** Serves one connection to its end, and says how that came. */
function converse(token: string): Promise<"unopened" | "lost" | "ended"> {
  return new Promise((resolve) => {
    let end: "unopened" | "lost" | "ended" = "unopened";
    socket = new WebSocket(`ws://${location.host}/socket`, ["pinfold", token]);
    socket.onmessage = ({ data }) => {
      const updates: Update[] = JSON.parse(data);
      receive(updates, end === "unopened");
      end = updates.some(({ type }) => type === "ended") ? "ended" : "lost";
      updates.forEach(settle);
    };
    socket.onclose = () => {
      for (const { reject } of waiting.values()) reject(new Error("The connection was lost before Pinfold answered"));
      waiting.clear();
      resolve(end);
    };
  });
}

function settle(update: Update): void {
  if (update.type !== "replied" && update.type !== "failed") return;
  const caller = waiting.get(update.id);
  waiting.delete(update.id);
  if (update.type === "replied") caller?.resolve(("data" in update.reply ? update.reply.data : undefined) as never);
  else caller?.reject(new Error(update.hint ? `${update.message}\nhint: ${update.hint}` : update.message));
}

export async function stayConnected(): Promise<void> {
  // A new run's address may differ from this page's only in its fragment.
  addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
  const given = secret();
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
    const token = await admit(given).catch(() => null);
    if (token === undefined) return change(() => ({ link: "refused" }));
    if (token !== null) {
      localStorage.setItem(TOKEN, token);
      const end = await converse(token);
      if (end === "ended") return;
      if (end === "lost") wait = FIRST_WAIT_MS;
    }
    change(() => ({ link: "lost" }));
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

export function call<C extends Call>(call: C): Promise<Given<C>> {
  return new Promise((resolve, reject) => {
    if (socket?.readyState !== WebSocket.OPEN) return reject(new Error("There is no connection to Pinfold"));
    waiting.set(++calls, { resolve, reject });
    // Half of a surrogate pair is not valid in the JSON that Pinfold reads.
    const whole = (_: string, value: unknown): unknown =>
      typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
    socket.send(JSON.stringify({ id: calls, call }, whole));
  });
}

/** Makes a call, shows its failure, and says whether it worked. */
export function act(action: Call): Promise<boolean> {
  return call(action).then(
    () => true,
    (error: Error) => {
      remark("error", error.message);
      return false;
    },
  );
}

/** Runs a line as if it had been typed. */
export function run(text: string): Promise<boolean> {
  return act({ type: "send", text, images: [], followUp: false });
}
