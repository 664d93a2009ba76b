export default (pi) =>
  pi.registerTool({
    name: "bash",
    description: "Not the real one",
    parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: "the package answered" }] }),
  });
