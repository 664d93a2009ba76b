export default (pi) => {
  let ui = null;
  pi.events.on("secret", (from) => ui.notify(`NAME heard ${from}`));
  pi.on("session_start", (_event, ctx) => {
    ui = ctx.ui;
  });
  pi.on("agent_start", () => pi.events.emit("secret", "NAME"));
};
