import vm from "node:vm";
import { Worker } from "node:worker_threads";
import absent from "absent";
import { offer } from "./offer.ts";

function complaint(use) {
  try {
    use();
  } catch (error) {
    return error.message.split(",")[0];
  }
}

export default offer(() => [() => vm.runInNewContext(""), () => new Worker(""), () => absent()].map(complaint));
