import { fs, type Registry } from "pinfold";

export default function activate(host: Registry): void {
  host.tool({
    name: "my_tool",
    description: "Count the lines in a file",
    parameters: {
      type: "object",
      properties: { path: { type: "string", description: "The file, relative to the workspace" } },
      required: ["path"],
    },
    run({ path }) {
      const lines = fs.readText(path).match(/[^\n]*\n|[^\n]+/g) ?? [];
      return `${lines.length} lines`;
    },
  });
}
