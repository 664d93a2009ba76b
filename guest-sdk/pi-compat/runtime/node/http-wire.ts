// HTTP/1.1 messages on a socket, for servers and for a client's upgrade.

import { Readable } from "node:stream";
import type { Socket } from "./net.js";

const LONGEST_LINE = 64 * 1024;

export class IncomingMessage extends Readable {
  readonly headers: Record<string, string> = {};
  readonly rawHeaders: string[] = [];
  readonly httpVersion = "1.1";
  method: string | undefined;
  url: string | undefined;
  statusCode: number | undefined;
  complete = false;

  constructor(readonly socket: Socket) {
    super({ read(): void {} });
  }
}

/** What the socket has, once it has anything. */
async function next(socket: Socket): Promise<Buffer> {
  for (;;) {
    const chunk = socket.read();
    if (chunk) return chunk;
    if (socket.destroyed || socket.readableEnded)
      throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
    const { promise, resolve } = Promise.withResolvers<void>();
    for (const event of ["readable", "close", "end"]) socket.on(event, resolve);
    await promise;
    for (const event of ["readable", "close", "end"]) socket.off(event, resolve);
  }
}

async function readUntil(socket: Socket, mark: string): Promise<string> {
  let seen = await next(socket);
  while (!seen.includes(mark)) {
    if (seen.length > LONGEST_LINE) throw new Error("Header overflow");
    seen = Buffer.concat([seen, await next(socket)]);
  }
  const end = seen.indexOf(mark);
  socket.unshift(seen.subarray(end + mark.length));
  return seen.toString("latin1", 0, end);
}

/** Reads up to the body. */
export async function readHead(socket: Socket): Promise<IncomingMessage> {
  const [first, ...lines] = (await readUntil(socket, "\r\n\r\n")).split("\r\n");
  const [one, two] = first.split(" ");
  const start = one.startsWith("HTTP/") ? { statusCode: Number(two) } : { method: one, url: two };
  const message = Object.assign(new IncomingMessage(socket), start);
  for (const line of lines) {
    const [name, value] = [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1).trim()];
    const key = name.toLowerCase();
    message.rawHeaders.push(name, value);
    message.headers[key] = Object.hasOwn(message.headers, key) ? `${message.headers[key]}, ${value}` : value;
  }
  return message;
}

export async function readBody(message: IncomingMessage): Promise<void> {
  const { socket, headers } = message;
  const copy = async (length: number): Promise<number> => {
    for (let left = length; left > 0; ) {
      const chunk = await next(socket);
      socket.unshift(chunk.subarray(left));
      message.push(chunk.subarray(0, left));
      left -= chunk.length;
    }
    return length;
  };
  if (/chunked/i.test(headers["transfer-encoding"] ?? "")) {
    while (await copy(Number.parseInt(await readUntil(socket, "\r\n"), 16))) await readUntil(socket, "\r\n");
  } else await copy(Number(headers["content-length"] ?? 0));
  message.complete = true;
  message.push(null);
}

/** The start of a message. A line break in it would let a header's value write others. */
export function headOf(first: string, headers: Iterable<[string, unknown]>): string {
  const fields = [...headers].flatMap(([name, value]) => [value].flat().map((one) => `${name}: ${one}`));
  const lines = [first, ...fields];
  if (lines.some((line) => /[\r\n]/.test(line)))
    throw Object.assign(new TypeError("Invalid character in header content"), { code: "ERR_INVALID_CHAR" });
  return `${lines.join("\r\n")}\r\n\r\n`;
}
