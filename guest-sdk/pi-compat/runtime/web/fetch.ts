// `fetch` on `wasi:http`. Each redirect is a request of its own, which the host checks anew.

import { native } from "#boot";
import { release, unwatch, watch } from "../loop.js";
import { getsGranted } from "../offers.js";
import { Headers } from "./headers.js";
import { Request, type RequestOptions, Response } from "./messages.js";

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const WITHOUT_BODY = [204, 205, 304];

interface Reply {
  status: number;
  headers: Headers;
  body: Required<AsyncIterableIterator<Uint8Array>>;
}

function ready(id: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    watch(id, () => {
      unwatch(id);
      signal.removeEventListener("abort", abort);
      resolve();
    });
  });
}

/** Bodies that a package drops unread would hold their connections open. */
const abandoned = new FinalizationRegistry(release);

function readBody(id: number, signal: AbortSignal): Reply["body"] {
  const end = async (): Promise<IteratorResult<Uint8Array>> => {
    release(id);
    return { done: true, value: undefined };
  };
  const body = {
    async next(): Promise<IteratorResult<Uint8Array>> {
      try {
        for (signal.throwIfAborted(); ; await ready(id, signal)) {
          const value = native.httpRead(id);
          if (!value) return end();
          if (value.length > 0) return { done: false, value };
        }
      } catch (error) {
        release(id);
        throw error;
      }
    },
    return: end,
    throw: end,
    [Symbol.asyncIterator](): Reply["body"] {
      return this;
    },
  };
  abandoned.register(body, id);
  return body;
}

/** Sends one request, and resolves when the head of the reply is in. */
export async function exchange(
  method: string,
  url: URL,
  headers: Iterable<[string, string]>,
  content: Uint8Array,
  signal: AbortSignal,
): Promise<Reply> {
  signal.throwIfAborted();
  const fields = new Headers(headers);
  if (content.length > 0 || !["GET", "HEAD", "DELETE"].includes(method)) fields.set("content-length", content.length);
  // Nothing here unpacks a reply.
  fields.delete("accept-encoding");
  for (;;) {
    const id = native.httpSend(method, url.href, [...fields], content);
    try {
      await ready(id, signal);
      const [status, replyHeaders, body] = native.httpResponse(id);
      return { status, headers: new Headers(replyHeaders), body: readBody(body, signal) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EACCES" || !(await getsGranted({ url: url.href }))) throw error;
    } finally {
      release(id);
    }
  }
}

export async function fetch(input: unknown, options?: RequestOptions): Promise<Response> {
  const request = new Request(input, options);
  const { headers, signal } = request;
  let { method } = request;
  let url = new URL(request.url);
  let content: Uint8Array = await request.bytes();
  if (!headers.has("accept")) headers.set("accept", "*/*");
  if (!headers.has("user-agent")) headers.set("user-agent", "node");

  for (let redirects = 0; ; redirects++) {
    const reply = await exchange(method, url, headers, content, signal).catch((cause) => {
      throw signal.aborted ? signal.reason : new TypeError("fetch failed", { cause });
    });
    const location = REDIRECTS.includes(reply.status) && request.redirect !== "manual" && reply.headers.get("location");
    const isEmpty = location || method === "HEAD" || WITHOUT_BODY.includes(reply.status);
    if (isEmpty) await reply.body.return();
    if (!location)
      return Object.assign(new Response(isEmpty ? null : reply.body, reply), {
        url: url.href,
        redirected: redirects > 0,
      });

    if (request.redirect === "error" || redirects === MOST_REDIRECTS) {
      throw new TypeError("fetch failed", { cause: new Error(`${url} redirects where it may not`) });
    }
    const next = new URL(location, url);
    if (next.origin !== url.origin)
      for (const name of ["authorization", "cookie", "proxy-authorization"]) headers.delete(name);
    if ((reply.status === 303 && method !== "HEAD") || (reply.status <= 302 && method === "POST")) {
      method = "GET";
      content = new Uint8Array();
      headers.delete("content-type");
    }
    url = next;
  }
}
