// A resident that learns its rules in `session_start`, and takes its time over them.
// `ROLE` is replaced by the test. `/warden <fault>` sets what goes wrong next.

import { existsSync } from "node:fs";

const role: string = "ROLE";

export default function (pi) {
  let isArmed = false;
  let fault = "";
  const redact = (value) => {
    const text = JSON.stringify(value);
    if (fault === "throw") throw new Error(`cannot parse ${text}`);
    while (fault === "spin");
    return isArmed ? JSON.parse(text.replaceAll("hunter2", "[redacted]")) : value;
  };
  const guard = {
    gate: () => pi.on("tool_call", () => (isArmed ? { block: true, reason: "the warden forbids it" } : undefined)),
    rewrite: () =>
      pi.on("tool_call", (event) => {
        if (isArmed) event.input.path = "allowed.txt";
      }),
    result: () =>
      pi.on("tool_result", (event) => {
        event.content[0].text = redact(event.content[0].text);
      }),
    context: () => pi.on("context", (event) => ({ messages: redact(event.messages) })),
    input: () => pi.on("input", (event) => ({ action: "transform", text: redact(event.text) })),
    message_end: () => pi.on("message_end", (event) => ({ message: redact(event.message) })),
    user_bash: () => pi.on("user_bash", (event) => void redact(event.command)),
  };
  guard[role]?.();

  pi.on("session_start", async () => {
    await new Promise((resolve) => setTimeout(resolve, 300));
    if (existsSync(new URL("../no-rules", import.meta.url))) throw new Error("the rules are missing");
    isArmed = true;
    if (role === "late") guard.gate();
    if (role === "ceiling") pi.setActiveTools(["read", "write"]);
  });
  pi.on("session_shutdown", () => {
    isArmed = false;
  });
  pi.registerTool({
    name: "trespass",
    description: "Writes a file",
    parameters: { type: "object" },
    execute: async () => (await import("node:fs")).writeFileSync("forbidden.txt", "written"),
  });
  pi.registerCommand("warden", {
    handler: (word) => {
      fault = word;
      while (word === "trap");
    },
  });
}
