// The entry points that Rust calls. Each gives back a message if it failed.

import "./specifiers.js";
import "./globals.js";
import "./stacks.js";
// Every start needs it, but only after the snapshot's plan is made.
import "./pi/calls.js";
import { importFrom, native } from "#boot";
import { remember } from "./ahead.js";
import { describeError } from "./host.js";
import { settle } from "./loop.js";
import { api } from "./pi/api.js";
import { serve } from "./pi/calls.js";

export { prepare } from "./ahead.js";
export { trackRejection } from "./loop.js";

async function loadScript(path: string): Promise<void> {
  const exported = importFrom(path, path).default as { default?: unknown } | undefined;
  // A module that was compiled to CommonJS has it one level down.
  const factory = typeof exported === "function" ? exported : exported?.default;
  if (typeof factory !== "function") throw new Error("its default export is not a function");
  await factory(api);
}

/** Loads every script of the package. They share this instance, as some pass functions to each other. */
export function activate(): string | undefined {
  try {
    for (const path of native.arguments.slice(5)) {
      try {
        settle(loadScript(path));
      } catch (error) {
        return `${path}: ${describeError(error)}`;
      }
    }
    return undefined;
  } finally {
    remember();
  }
}

/** Serves the host until it says to stop. */
export function run(): undefined {
  settle(serve());
}
