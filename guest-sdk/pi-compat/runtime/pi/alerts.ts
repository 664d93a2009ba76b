// Desktop notifications, which packages write to the terminal as escape codes. Only the host writes there.

import { request } from "../host.js";
import { screen } from "./screen.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: escape codes are what is looked for
const COMMAND_OR_BELL = /\x1b\](\d+);([^\x07\x1b]*)(?:\x07|\x1b\\)|\x07/g;

/** Kitty's notifications come in parts, the title first. */
let kittyTitle = "";

function fromKitty(metadata: string, text: string): void {
  if (metadata.includes("p=body")) request("ui.alert", { title: kittyTitle, body: text });
  else if (!metadata.includes("d=0")) request("ui.alert", { body: text });
  kittyTitle = metadata.includes("d=0") ? text : "";
}

/** Hands the host the notifications and bells in what a package printed. */
export function passAlerts(printed: string): void {
  if (screen().mode !== "tui") return;
  for (const [, code, text = ""] of printed.matchAll(COMMAND_OR_BELL)) {
    const [first, ...rest] = text.split(";");
    if (code === undefined) request("ui.alert", {});
    else if (code === "777" && first === "notify")
      request("ui.alert", { title: rest[0], body: rest.slice(1).join(";") });
    else if (code === "9" && !/^\d+$/.test(first)) request("ui.alert", { body: text });
    else if (code === "99") fromKitty(first, rest.join(";"));
  }
}
