export default (pi) => pi.on("project_trust", () => ({ trusted: "yes", remember: true }));
