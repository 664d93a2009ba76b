/** Files, within the package's grants. A relative path starts at the workspace. */

import { workspaceFolder } from "pinfold:extension/host@1.1.0";
import { type Descriptor, getDirectories, type OpenFlags } from "wasi:filesystem/preopens@0.2.0";

const CHUNK = 1n << 20n;

/** Runs `act` on the guest's one root, and names the path in any error. `code` is WASI's, such as `no-entry`. */
function at<T>(path: string, act: (root: Descriptor, fromRoot: string) => T): T {
  const absolute = path.startsWith("/") ? path : `${workspaceFolder()}/${path}`;
  try {
    return act(getDirectories()[0][0], absolute.replace(/^\/+/, "") || ".");
  } catch (error) {
    const { payload: code } = error as { payload?: string };
    throw code ? Object.assign(new Error(`${path}: ${code}`), { code }) : error;
  }
}

function withOpen<T>(path: string, flags: OpenFlags, use: (file: Descriptor) => T): T {
  return at(path, (root, fromRoot) => {
    const file = root.openAt({ symlinkFollow: true }, fromRoot, flags, flags.create ? { write: true } : { read: true });
    try {
      return use(file);
    } finally {
      // The engine has no `using`, and its bindings fall back to this symbol.
      (file as unknown as Record<symbol, () => void>)[Symbol.dispose ?? Symbol.for("dispose")]?.();
    }
  });
}

export function readBytes(path: string): Uint8Array {
  return withOpen(path, {}, (file) => {
    const chunks: [number, Uint8Array][] = [];
    let length = 0;
    for (let atEnd = false; !atEnd; ) {
      const [chunk, isLast] = file.read(CHUNK, BigInt(length));
      chunks.push([length, chunk]);
      length += chunk.length;
      atEnd = isLast || chunk.length === 0;
    }
    const bytes = new Uint8Array(length);
    for (const [offset, chunk] of chunks) bytes.set(chunk, offset);
    return bytes;
  });
}

export function readText(path: string): string {
  return new TextDecoder().decode(readBytes(path));
}

export function writeFile(path: string, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  withOpen(path, { create: true, truncate: true }, (file) => {
    for (let written = 0n; written < bytes.length; ) {
      written += file.write(bytes.slice(Number(written), Number(written + CHUNK)), written);
    }
  });
}

export function list(path: string): { name: string; isFolder: boolean }[] {
  return withOpen(path, { directory: true }, (folder) => {
    const stream = folder.readDirectory();
    const entries = [];
    for (let entry = stream.readDirectoryEntry(); entry; entry = stream.readDirectoryEntry()) {
      entries.push({ name: entry.name, isFolder: entry.type === "directory" });
    }
    return entries;
  });
}

export function createFolder(path: string): void {
  at(path, (root, fromRoot) => root.createDirectoryAt(fromRoot));
}

export function removeFile(path: string): void {
  at(path, (root, fromRoot) => root.unlinkFileAt(fromRoot));
}
