// Where things are, as the package sees them.

import { native } from "#boot";

/** The user's home folder. Knowing its path grants nothing in it. */
export const home = native.arguments[3];

/** Stands in for `~/.pi`, which Pi would trust and so is never written. */
export const piFolder = `${native.privateFolder}/pi`;

/** The package's own temporary folder. */
export const temporaryFolder = (): string => `${native.privateFolder}/tmp`;

/** Stands in for `~/.pi/agent`. */
export const agentFolder = (): string => `${piFolder}/agent`;

const made = new Set<string>();

/** `folder`, which lies directly in a folder that exists, made if need be. */
function present(folder: string): string {
  try {
    if (!made.has(folder)) native.makeFolder(folder);
  } catch {
    // It exists, or using it will say what is wrong.
  }
  made.add(folder);
  return folder;
}

/** Packages count on these being there. They are made at first use, so that naming one touches nothing. */
export function makeOwnFolders(): void {
  for (const folder of [temporaryFolder(), piFolder, agentFolder()]) present(folder);
}

/** The agent's own sessions, in a folder for each workspace. */
const sessions = native.privateFolder.replace(/private\/[^/]+$/, "sessions/");

/** Packages keep files of their own beside the session's, where they may not write. */
function besideSession(path: string): string {
  const [workspace, name, ...rest] = path.slice(sessions.length).split("/");
  if (!name || name.endsWith(".jsonl")) return path;
  return [present(`${present(`${agentFolder()}/sessions`)}/${workspace}`), name, ...rest].join("/");
}

/** The real place of an absolute path, which differs only under `~/.pi` and beside a session's file. */
export function redirect(path: string): string {
  const pi = `${home}/.pi`;
  const isPis = path === pi || path.startsWith(`${pi}/`);
  const isBesideSession = sessions !== native.privateFolder && path.startsWith(sessions);
  if (isPis || isBesideSession || path.startsWith(native.privateFolder)) makeOwnFolders();
  return isBesideSession ? besideSession(path) : isPis ? piFolder + path.slice(pi.length) : path;
}

/** The name to run a program by: `/bin/sh` is granted, and found by the host, as `sh`. */
export function programName(path: string): string {
  return path.replace(/^(\/usr(\/local)?)?\/bin\/(?=[^/]+$)/, "");
}
