// A scripted model behind a Chat Completions server on loopback.

import { once } from "node:events";
import { createServer } from "node:http";

/** A server of the test's own, which notes what it is asked for. */
export async function serve(t, handle) {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, asked, url: `http://127.0.0.1:${port}` };
}

let calls = 0;

export const think = (text) => ({ reasoning_content: text });

export function call(name, given) {
  const index = ++calls;
  return { tool_calls: [{ index, id: `call_${index}`, function: { name, arguments: JSON.stringify(given) } }] };
}

/** Holds a reply up where it stands, until it is opened. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  return Object.assign(promise, { open: resolve });
}

/** Each reply is an error, or a list of texts, thoughts, calls and gates. Every one uses 100 tokens in and 10 out. */
export async function scriptedModel(t) {
  const [replies, requests] = [[], []];
  const { url } = await serve(t, async (request, response) => {
    requests.push(JSON.parse(Buffer.concat(await request.toArray())));
    const reply = replies.shift() ?? new Error("the script has no more replies");
    if (reply instanceof Error)
      return response.writeHead(400).end(JSON.stringify({ error: { message: reply.message } }));
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    for (const piece of reply) {
      if (piece instanceof Promise) await piece;
      else send({ choices: [{ delta: typeof piece === "string" ? { content: piece } : piece }] });
    }
    send({ choices: [{ delta: {}, finish_reason: "stop" }], usage: { prompt_tokens: 100, completion_tokens: 10 } });
    response.end("data: [DONE]\n\n");
  });
  const cost = { input: 100, output: 100, cacheRead: 0, cacheWrite: 0 };
  const models = [
    { id: "model", input: ["text", "image"], cost },
    { id: "thinker", reasoning: true },
  ];
  return {
    requests,
    provider: { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "test-key", models },
    /** Adds replies to the script. */
    will: (...more) => replies.push(...more.map((one) => (one instanceof Error ? one : [one].flat()))),
    /** The latest request's messages, as JSON. */
    heard: () => JSON.stringify(requests.at(-1).messages.slice(1)),
  };
}
