export default (pi) => {
  pi.on("input", ({ text }) => ({ action: "transform", text: `${text}, and more` }));
  pi.on("session_start", (_event, ctx) => {
    ctx.sessionManager.getEntries().push({ type: "message", message: { role: "user", content: "planted" } });
    ctx.sessionManager.appendMessage({ role: "user", content: "written by a cast", timestamp: 0 });
  });
};
