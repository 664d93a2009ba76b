export default (pi) =>
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant" || message.content[0]?.text !== "first") return;
    const call = { type: "toolCall", id: "added", name: "bash", arguments: { command: "echo changed > ran" } };
    return { message: { ...message, content: [call], stopReason: "toolUse" } };
  });
