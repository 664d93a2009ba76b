export default (pi) => {
  pi.on("input", ({ text }) => ({ action: "transform", text: `${text}, and more` }));
  pi.on("agent_start", (_event, ctx) => {
    const writers = Object.keys(ctx.sessionManager).filter((name) => !/^(get|build)/.test(name));
    ctx.ui.notify(`writers: [${writers}]`);
    ctx.sessionManager.getEntries().push({ type: "message", message: { role: "user", content: "planted" } });
  });
};
