/** An extension whose tool, `value`, gives what `compute` does, as JSON. */
export const offer = (compute) => (pi) =>
  pi.registerTool({
    name: "value",
    description: "",
    parameters: { type: "object" },
    execute: async () => ({ content: [{ type: "text", text: JSON.stringify(await compute()) }] }),
  });
