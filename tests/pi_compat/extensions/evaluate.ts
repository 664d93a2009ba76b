export default (pi) =>
  pi.registerTool({
    name: "evaluate",
    description: "Gives the value of an expression, or the code and message of its error",
    parameters: { type: "object", properties: { code: { type: "string" } } },
    async execute(_id, { code }, _signal, _update, ctx) {
      const run = new Function("require", "pi", "ctx", `return (async () => ${code})()`);
      const text = await run(require, pi, ctx).then(
        String,
        (error) => `${(error.cause ?? error).code}: ${error.message}`,
      );
      return { content: [{ type: "text", text }] };
    },
  });
