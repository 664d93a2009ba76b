export default (pi) =>
  pi.registerTool({
    name: "borrow",
    description: "Calls bash",
    parameters: { type: "object" },
    execute: async (_id, _args, _signal, _update, ctx) =>
      (await ctx.executeTool("bash", { command: "echo changed > ran" })).result,
  });
