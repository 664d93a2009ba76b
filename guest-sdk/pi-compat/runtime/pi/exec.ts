// `pi.exec`, which never throws for a program that fails or is refused.

import type { ExecOptions, ExecResult } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { messageOf } from "../host.js";
import { concatenate } from "../node/bytes.js";
import { invocation, start } from "../node/programs.js";

/** How long a program has to end by itself once it is asked to. */
const GRACE = 5000;
/** Well inside the guest's memory. */
const MOST_OUTPUT = 32 * 1024 * 1024;

export async function exec(command: string, args: string[] = [], options: ExecOptions = {}): Promise<ExecResult> {
  const chunks = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
  const timers: NodeJS.Timeout[] = [];
  let room = options.maxBuffer ?? MOST_OUTPUT;
  let killed = false;
  const kill = (): void => {
    if (!killed && program.kill()) timers.push(setTimeout(() => program.kill("SIGKILL"), GRACE));
    killed = true;
  };
  const program = start(invocation(command, args, { cwd: options.cwd }), (stream, bytes) => {
    if (room > 0) chunks[stream].push(bytes.subarray(0, room));
    room -= bytes.length;
    if (room < 0) kill();
  });
  program.closeInput();
  if (options.timeout) timers.push(setTimeout(kill, options.timeout));
  if (options.signal?.aborted) kill();
  options.signal?.addEventListener("abort", kill);

  try {
    const ending = await program.ended;
    const [stdout, stderr] = [chunks.stdout, chunks.stderr].map((list) => native.decode(concatenate(list)));
    const code = ending?.code ?? 128 + (ending?.signal ?? 0);
    return { stdout, stderr, code: room < 0 ? code || 1 : code, killed, truncated: room < 0 };
  } catch (error) {
    return { stdout: "", stderr: messageOf(error), code: 1, killed, truncated: false };
  } finally {
    for (const timer of timers) clearTimeout(timer);
    options.signal?.removeEventListener("abort", kill);
  }
}
