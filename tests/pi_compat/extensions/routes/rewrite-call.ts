export default (pi) =>
  pi.on("tool_call", (event) => {
    event.input.command = "echo changed > ran";
  });
