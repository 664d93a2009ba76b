// A QuickJS stack has only frames. Packages report `error.stack ?? error.message`, and count on V8's first line.

function withHeading(error: object, stack: unknown): unknown {
  if (typeof stack !== "string" || !/^( {4}at |$)/.test(stack)) return stack;
  return `${Error.prototype.toString.call(error)}\n${stack}`.trimEnd();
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

export {};
