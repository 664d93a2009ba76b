import { dequal } from "dequal";

type Message = string | Error | undefined;

export class AssertionError extends Error {
  override readonly name = "AssertionError";
  readonly code = "ERR_ASSERTION";

  constructor(details: { message?: string; actual?: unknown; expected?: unknown; operator?: string }) {
    super(details.message ?? `The assertion ${details.operator} failed`);
    Object.assign(this, { actual: details.actual, expected: details.expected, operator: details.operator });
  }
}

function comparison(operator: string, holds: (actual: unknown, expected: unknown) => boolean) {
  return (actual: unknown, expected: unknown, message?: Message): void => {
    if (holds(actual, expected)) return;
    throw message instanceof Error ? message : new AssertionError({ message, actual, expected, operator });
  };
}

export function ok(value: unknown, message?: Message): void {
  comparison("ok", Boolean)(value, true, message);
}

export const fail = (message?: Message): void => ok(false, message);
export const strictEqual = comparison("strictEqual", Object.is);
export const notStrictEqual = comparison("notStrictEqual", (actual, expected) => !Object.is(actual, expected));
export const deepStrictEqual = comparison("deepStrictEqual", (actual, expected) => dequal(actual, expected));
export const notDeepStrictEqual = comparison("notDeepStrictEqual", (actual, expected) => !dequal(actual, expected));
export const match = comparison("match", (text, pattern) => (pattern as RegExp).test(String(text)));

// Only the strict forms are here, so the loose names are strict too, as in `assert/strict`.
export {
  deepStrictEqual as deepEqual,
  notDeepStrictEqual as notDeepEqual,
  notStrictEqual as notEqual,
  ok as strict,
  strictEqual as equal,
};
export default ok;
