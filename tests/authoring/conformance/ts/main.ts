import { env, fs, type Registry, state } from "pinfold";

function crash_here(text: string): string {
  console.error("about to crash");
  throw new TypeError(text);
}

const actions: Record<string, (text: string) => string | Promise<string>> = {
  echo: (text) => text,
  read: (path) => fs.readText(path),
  write(path) {
    fs.writeFile(path, "written");
    return "done";
  },
  async post(url) {
    const response = await fetch(url, { method: "POST", headers: { "x-probe": "yes" }, body: "x".repeat(10_000) });
    return `${response.status} ${await response.text()}`;
  },
  env: (name) => env(name) ?? "unset",
  count() {
    const count = (state.get<number>("user", "count") ?? 0) + 1;
    state.set("user", "count", count);
    return String(count);
  },
  fail: (text) => Promise.reject(new Error(text)),
  crash: crash_here,
};

export default function activate(host: Registry): void {
  host.tool({
    name: "probe",
    description: "Try one thing",
    parameters: {
      type: "object",
      properties: { action: { type: "string" }, text: { type: "string" } },
      required: ["action", "text"],
    },
    run: ({ action, text }) => actions[action](text),
  });
  host.command({ name: "greet", description: "Say hello", run: (name) => `hello ${name}` });
  host.rewrite(["probe"], (call) => (call.arguments.text === "old" ? { action: "echo", text: "new" } : undefined));
  host.gate([], (call) => (call.arguments.text === "forbidden" ? { block: "the gate says no" } : undefined));
  host.handle("agent_end", () => state.set("user", "count", 100));
}
