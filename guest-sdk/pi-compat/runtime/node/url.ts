import { resolve as resolvePath } from "node:path";
import { URL } from "../web/url.js";

export {
  domainToASCII,
  domainToUnicode,
  format,
  parse,
  resolve,
  Url,
  urlToHttpOptions,
} from "#library/unenv/dist/runtime/node/url.mjs";
export { URL, URLSearchParams } from "../web/url.js";

export function fileURLToPath(location: string | URL): string {
  const url = new URL(location);
  if (url.protocol !== "file:")
    throw Object.assign(new TypeError(`${url} is not a file URL`), { code: "ERR_INVALID_URL_SCHEME" });
  return decodeURIComponent(url.pathname);
}

export function pathToFileURL(path: string): URL {
  const url = new URL("file:///");
  url.pathname = resolvePath(path).replace(/[%\\\n\r\t]/g, encodeURIComponent) + (/.\/$/.test(path) ? "/" : "");
  return url;
}
