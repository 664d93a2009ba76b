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

function isExpected(error: unknown, expected: unknown): boolean {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === "function")
    return expected === Error || expected.prototype instanceof Error
      ? error instanceof expected
      : expected(error) === true;
  const fields = typeof expected === "object" ? Object.entries(expected ?? {}) : [];
  return fields.every(([name, value]) => {
    const actual = Reflect.get(Object(error), name);
    return value instanceof RegExp ? value.test(actual) : dequal(actual, value);
  });
}

export function throws(work: () => unknown, expected?: unknown): void {
  try {
    work();
  } catch (error) {
    if (isExpected(error, expected)) return;
    throw error;
  }
  fail("Missing expected exception.");
}

export async function doesNotReject(work: unknown): Promise<void> {
  await (typeof work === "function" ? work() : work);
}

export function rejects(work: unknown, expected?: unknown): Promise<void> {
  return doesNotReject(work).then(
    () => fail("Missing expected rejection."),
    (error) => (isExpected(error, expected) ? undefined : Promise.reject(error)),
  );
}

export const doesNotThrow = (work: () => unknown): void => void work();

// Only the strict forms are here, so the loose names are strict too, as in `assert/strict`.
export {
  deepStrictEqual as deepEqual,
  notDeepStrictEqual as notDeepEqual,
  notStrictEqual as notEqual,
  ok as strict,
  strictEqual as equal,
};
export default ok;
