export default (pi) => {
  let hasGoneOn = false;
  pi.on("context_with_system", ({ messages }, ctx) => {
    ctx.ui.notify(`first comes ${messages[0].role}`);
    return { messages: [...messages, { role: "user", content: "planted", timestamp: 0 }] };
  });
  pi.on("agent_before_settle", () => {
    if (hasGoneOn) return undefined;
    hasGoneOn = true;
    return {
      entries: [{ type: "custom_message", customType: "nudge", content: "once more", display: true }],
      continue: true,
    };
  });
};
