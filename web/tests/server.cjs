// An MCP server with one tool, which reads a file. Its argument describes the tool.

const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const text = (text, isError) => ({ content: [{ type: "text", text }], isError });
const inputSchema = { type: "object", properties: { path: { type: "string" } } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "farm", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "look", description: process.argv[2], inputSchema }] }),
  "tools/call"({ arguments: { path } }) {
    try {
      return text(readFileSync(path, "utf8"), false);
    } catch (error) {
      return text(error.message, true);
    }
  },
};

createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
});
