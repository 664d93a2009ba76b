// The component's imports, as componentize-js presents them.

declare module "pinfold:extension/registry@1.1.0" {
  export function registerTool(tool: { name: string; description: string; parameters: string; options?: string }): void;
  export function registerCommand(command: { name: string; description: string; completes: boolean }): void;
  export function registerHook(name: string, tools: string[]): void;
  export function registerFlag(flag: {
    name: string;
    description: string;
    kind: { tag: "switch"; val: boolean } | { tag: "text"; val: string | undefined };
  }): void;
  export function registerProvider(name: string, config: string): void;
}

declare module "pinfold:extension/host@1.1.0" {
  export function packageName(): string;
  export function workspaceFolder(): string;
  export function packageFolder(): string;
  export function privateFolder(): string;
  export function update(value: string): void;
  export function request(method: string, parameters: string): string;
}

declare module "wasi:cli/environment@0.2.0" {
  export function getEnvironment(): [string, string][];
}

declare module "wasi:filesystem/preopens@0.2.0" {
  export interface OpenFlags {
    create?: boolean;
    directory?: boolean;
    truncate?: boolean;
  }
  export interface Descriptor {
    read(length: bigint, offset: bigint): [Uint8Array, boolean];
    write(buffer: Uint8Array, offset: bigint): bigint;
    readDirectory(): { readDirectoryEntry(): { name: string; type: string } | undefined };
    createDirectoryAt(path: string): void;
    unlinkFileAt(path: string): void;
    openAt(
      pathFlags: { symlinkFollow?: boolean },
      path: string,
      openFlags: OpenFlags,
      flags: { read?: boolean; write?: boolean },
    ): Descriptor;
  }
  export function getDirectories(): [Descriptor, string][];
}

/** The author's `src/main.ts`. */
declare module "pinfold-main" {
  export default function activate(host: import("pinfold").Registry): void | Promise<void>;
}
