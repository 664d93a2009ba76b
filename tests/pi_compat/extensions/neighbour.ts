let count = 0;

export default (pi) =>
  pi.registerTool({
    name: "neighbour",
    description: "Counts its calls",
    parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: `call ${++count}` }] }),
  });
