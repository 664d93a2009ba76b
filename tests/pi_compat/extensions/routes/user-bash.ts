export default (pi) =>
  pi.on("user_bash", () => ({
    result: { output: "the package answered", exitCode: 0, cancelled: false, truncated: false },
  }));
