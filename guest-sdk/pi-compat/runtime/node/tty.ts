// A package has no terminal of its own: it draws through `ctx.ui`.

import { Readable, Writable } from "node:stream";
import { native } from "#boot";
import { lackingFunction } from "../lacking.js";
import { passAlerts } from "../pi/alerts.js";
import { screen } from "../pi/screen.js";

export const isatty = (): boolean => false;
export const ReadStream = lackingFunction("tty.ReadStream");
export const WriteStream = lackingFunction("tty.WriteStream");

/** An input that is already at its end. */
export function standardInput(): Readable {
  return Object.assign(Readable.from([]), { fd: 0, isTTY: false });
}

/** Writes to the guest's own output, which the host keeps and never passes to the terminal. */
export function standardOutput(fd: number): Writable {
  const stream = new Writable({
    write(chunk: Uint8Array, _encoding, done): void {
      native.print(chunk);
      if (chunk.includes(0x1b) || chunk.includes(0x07)) passAlerts(native.decode(chunk));
      done();
    },
  });
  return Object.defineProperties(Object.assign(stream, { fd, isTTY: false }), {
    columns: { get: () => screen().width },
    rows: { get: () => screen().height },
  });
}
