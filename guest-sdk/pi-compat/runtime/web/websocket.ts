// npm's `ws` has the web's interface too, and runs on our sockets.

import Client from "#library/ws/lib/websocket.js";

export class WebSocket extends (Client as new (url: string, protocols?: unknown, options?: object) => object) {
  constructor(url: string | URL, given?: string | string[] | { protocols?: string[]; headers?: object }) {
    const options = typeof given === "object" && !Array.isArray(given) ? given : { protocols: given };
    super(String(url), options.protocols, { headers: Reflect.get(options, "headers") });
    Reflect.set(this, "binaryType", "blob");
    // On the web, an error that nobody listens for is not thrown.
    (this as unknown as NodeJS.EventEmitter).on("error", (): void => {});
  }
}
