// `vm`, on QuickJS's own contexts. A context is no boundary: the package's sandbox is.

import { native } from "#boot";

type Global = Record<PropertyKey, unknown> & { eval(code: string): unknown };
type Context = Record<PropertyKey, unknown>;

const realms = new WeakMap<object, { global: Global; standard: Set<PropertyKey> }>();

export function createContext(context: object = {}): object {
  if (!realms.has(context)) {
    const global = native.newRealm() as Global;
    realms.set(context, { global, standard: new Set(Reflect.ownKeys(global)) });
  }
  return context;
}

export const isContext = (context: object): boolean => realms.has(context);

/** Makes each name that only one side has an accessor on the global object, so that both see later changes. */
function join(context: Context, global: Global, standard: Set<PropertyKey>): void {
  for (const name of Reflect.ownKeys(global)) {
    const own = Object.getOwnPropertyDescriptor(global, name);
    if (own && "value" in own && !standard.has(name)) context[name] = own.value;
  }
  for (const name of Reflect.ownKeys(context)) {
    const shared = { get: () => context[name], set: (value: unknown) => void Reflect.set(context, name, value) };
    Reflect.defineProperty(global, name, { ...shared, enumerable: true, configurable: true });
  }
}

export function runInContext(code: string, context: object): unknown {
  const realm = realms.get(context);
  if (!realm)
    throw Object.assign(new TypeError("The context must come from createContext"), { code: "ERR_INVALID_ARG_TYPE" });
  join(context as Context, realm.global, realm.standard);
  try {
    return realm.global.eval(code);
  } finally {
    join(context as Context, realm.global, realm.standard);
  }
}

export const runInNewContext = (code: string, context?: object): unknown => runInContext(code, createContext(context));
export const runInThisContext = (code: string): unknown => (globalThis as unknown as Global).eval(code);
export const compileFunction = (code: string, parameters: string[] = []): unknown => new Function(...parameters, code);

export class Script {
  constructor(readonly code: string) {
    // Node reports bad syntax here.
    compileFunction(code);
  }

  runInContext(context: object): unknown {
    return runInContext(this.code, context);
  }

  runInNewContext(context?: object): unknown {
    return runInNewContext(this.code, context);
  }

  runInThisContext(): unknown {
    return runInThisContext(this.code);
  }
}
