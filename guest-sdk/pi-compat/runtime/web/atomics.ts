import { native } from "#boot";

/** With one thread, all that packages use `Atomics` for is to sleep. */
const atomics = {
  wait(array: Int32Array, index: number, value: number, timeout: number): string {
    if (array[index] !== value) return "not-equal";
    native.wait([], timeout);
    return "timed-out";
  },
};

export { atomics as Atomics };
