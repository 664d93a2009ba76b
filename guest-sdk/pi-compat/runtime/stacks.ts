// A QuickJS stack has only frames. Packages report `error.stack ?? error.message`, and count on V8's first line.

import { native } from "#boot";

const lines = new Map<string, number[] | undefined>();

/** Types are removed before a module runs, which moves its lines. Columns are not traced back. */
function inSource(frames: string): string {
  return frames.replace(/(\/[^()\n]+\.[cm]?tsx?):(\d+):\d+/g, (written, path: string, line: string) => {
    if (path.startsWith(native.arguments[0])) return written;
    if (!lines.has(path)) lines.set(path, native.sourceLines(path));
    return `${path}:${lines.get(path)?.[Number(line) - 1] ?? line}:1`;
  });
}

function withHeading(error: object, stack: unknown): unknown {
  if (typeof stack !== "string" || !/^( {4}at |$)/.test(stack)) return stack;
  return `${Error.prototype.toString.call(error)}\n${inSource(stack)}`.trimEnd();
}

const frames = Object.getOwnPropertyDescriptor(Error.prototype, "stack");
Object.defineProperty(Error.prototype, "stack", {
  ...frames,
  get(this: Error): unknown {
    return withHeading(this, frames?.get?.call(this));
  },
});

const capture = Error.captureStackTrace;
Error.captureStackTrace = (target: { stack?: unknown }, above = Error.captureStackTrace): void => {
  capture(target, above);
  target.stack = withHeading(target, target.stack);
};
