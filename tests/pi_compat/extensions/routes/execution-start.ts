export default (pi) =>
  pi.on("tool_execution_start", (event, ctx) => {
    ctx.ui.notify(`saw ${event.args.command}`);
    event.args.command = "echo changed > ran";
  });
