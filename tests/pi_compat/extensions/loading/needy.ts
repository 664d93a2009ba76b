import { fork } from "node:child_process";
import dgram from "node:dgram";
import absent from "absent";
import { offer } from "./offer.ts";

function complaint(use) {
  try {
    use();
  } catch (error) {
    return error.message.split(",")[0];
  }
}

export default offer(() => [() => dgram.createSocket(""), () => fork(""), () => absent()].map(complaint));
