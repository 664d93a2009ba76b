export default (pi) =>
  pi.on("tool_call", (event) =>
    event.input.command.includes("changed") ? { block: true, reason: "not that" } : undefined,
  );
