// What is loaded before a snapshot is taken: all that earlier starts came to use.
//
// Every such module is compiled. One is run only if it was seen to touch nothing that differs between
// starts, and is watched for that again. Of the package's own, it is all or none, so their order holds.

import { importFrom, journal, native, requireFrom, unwatched } from "#boot";

interface Plan {
  /** What it was made for. */
  key: string;
  /** Whether importing the package's one script touches nothing. */
  importsPurely: boolean;
  /** In the order of first use, each with whether running it touches nothing. */
  modules: Record<string, boolean>;
}

const [runtime, libraries, kind] = native.arguments;
const scripts = native.arguments.slice(5);
const file = `${native.privateFolder}/.plan`;
const key = JSON.stringify([1, runtime, libraries, native.packageFolder, scripts]);
const isOurs = (path: string): boolean => path.startsWith(runtime) || path.startsWith(libraries);

let plan: Plan | undefined;
let planned = 0;

function read(): Plan | undefined {
  try {
    const stored = JSON.parse(unwatched.readText(file)) as Plan;
    return stored.key === key && typeof stored.modules === "object" ? stored : undefined;
  } catch {
    return undefined;
  }
}

function write(): boolean {
  try {
    unwatched.writeText(file, JSON.stringify(plan));
    return true;
  } catch {
    // A full disk or a spent quota only makes the next start slower.
    return false;
  }
}

function runsPurely(work: () => unknown): boolean {
  const before = journal.touches();
  journal.forbidsTouching = true;
  try {
    work();
    return journal.touches() === before;
  } catch {
    return false;
  } finally {
    journal.forbidsTouching = false;
  }
}

/** Gives the files that a snapshot rests on; nothing if there is to be none; or false to start over. */
export function prepare(): string[] | undefined | false {
  plan = read();
  if (!plan) return undefined;
  const paths = Object.keys(plan.modules).filter(journal.compile);
  const failed = (): false => {
    // With the plan unchanged, starting over would never end.
    if (!write()) throw new Error(`${file} cannot be replaced; delete it`);
    return false;
  };
  if (plan.importsPurely && !runsPurely(() => importFrom(scripts[0], scripts[0]))) {
    plan.importsPurely = false;
    return failed();
  }
  for (const path of paths.filter((path) => isOurs(path) && plan?.modules[path])) {
    if (runsPurely(() => requireFrom(path)(path))) continue;
    plan.modules[path] = false;
    return failed();
  }
  journal.link();
  planned = journal.modules.size;
  if (kind === "stored") return [];
  // A new file or another manifest can change what an import means.
  const sources = [...paths, ...journal.modules.keys()].filter((path) => !isOurs(path));
  const folders = sources.map((path) => path.slice(0, path.lastIndexOf("/")));
  const around = [...folders, ...[native.packageFolder, ...folders].map((folder) => `${folder}/package.json`)];
  const isOwn = (path: string): boolean => path.startsWith(native.packageFolder) && unwatched.exists(path);
  return [
    ...new Set([...sources, ...(plan.importsPurely ? new Set(around) : new Set<string>()).values().filter(isOwn)]),
  ];
}

/** Saves what has been compiled, and adds to the plan what has been loaded. */
export function remember(): void {
  native.saveModules();
  if (planned === journal.modules.size) return;
  planned = journal.modules.size;
  if (plan && journal.modules.keys().every((path) => Object.hasOwn(plan?.modules ?? {}, path))) return;
  plan ??= { key, importsPurely: scripts.length === 1 && journal.modules.get(scripts[0]) === true, modules: {} };
  for (const [path, isPure] of journal.modules) plan.modules[path] ??= isPure;
  if (write()) native.discardSnapshot();
}
