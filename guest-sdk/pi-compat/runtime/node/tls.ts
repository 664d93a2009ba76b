// TLS clients. The host does the handshake, and trusts what the system does.

import { type Place, placeOf, Socket } from "./net.js";

export { Socket as TLSSocket };

export function connect(...args: unknown[]): Socket {
  const [place, callback] = placeOf(args);
  const { socket: plain, servername, host = "localhost" } = place as Place & { socket?: Socket; servername?: string };
  const socket = Object.assign(plain ?? new Socket(place).connect(place), { encrypted: true, authorized: true });
  if (callback) socket.once("secureConnect", callback);
  socket.order({ secure: servername || host }).then(
    () => socket.emit("secureConnect"),
    (error) => socket.destroy(error),
  );
  return socket;
}
