export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
