// Images that were pasted, dropped or picked.

import { remark } from "../store.ts";
import { IMAGE_TYPES } from "./parts.tsx";

const MOST_MEBIBYTES = 32;

export interface Attachment {
  id: string;
  name: string;
  size: number;
  /** A `data:` URL. */
  url: string;
}

/** Reads the files that are images and fit beside `held`, and says why of any other. */
export async function attach(files: File[], held: Attachment[]): Promise<Attachment[]> {
  const added: Attachment[] = [];
  for (const file of files) {
    const total = [...held, ...added].reduce((sum, { size }) => sum + size, file.size);
    if (!IMAGE_TYPES.includes(file.type)) {
      remark(
        "error",
        `${file.name} is not a PNG, JPEG, GIF, WebP or BMP image\nhint: name a file of the project with @`,
      );
    } else if (total > MOST_MEBIBYTES * 2 ** 20) {
      remark("error", `With ${file.name}, the images would pass the limit of ${MOST_MEBIBYTES} MiB`);
    } else {
      added.push({ id: crypto.randomUUID(), name: file.name, size: file.size, url: await read(file) });
    }
  }
  return added;
}

function read(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
