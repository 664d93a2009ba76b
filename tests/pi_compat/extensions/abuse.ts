export default (pi) => {
  const tool = (name, run) =>
    pi.registerTool({
      name,
      description: name,
      parameters: { type: "object" },
      execute: async (_id, _args, signal, _update, ctx) => ({
        content: [{ type: "text", text: String(await run(ctx, signal)) }],
      }),
    });

  let count = 0;
  tool("count", () => ++count);
  tool("spin", () => {
    for (;;);
  });
  tool("hog", () => {
    const kept = [];
    for (;;) kept.push(new Uint8Array(8 * 1024 * 1024));
  });
  tool("recurse", function recurse() {
    return 1 + recurse();
  });
  tool("reject", () => {
    Promise.reject(new Error("nobody catches this"));
    setTimeout(() => {
      throw new Error("nor this");
    });
    return new Promise((resolve) => setTimeout(resolve, 20, "went on"));
  });
  tool("ask", async (ctx) => {
    const timer = setInterval(() => ctx.ui.notify("a timer ran"), 10);
    return ctx.ui.confirm("Go on?", "").finally(() => clearInterval(timer));
  });
  tool("wait", (ctx, signal) => {
    signal.addEventListener("abort", () => ctx.ui.notify("the tool was aborted"));
    ctx.ui.notify("the tool waits");
    return new Promise(() => {});
  });
  pi.on("session_info_changed", ({ name }, ctx) => ctx.ui.notify(`a hook saw ${name}`));
};
