export const WORD = "before";
const facts = FACTS;

export default (pi) =>
  pi.registerCommand("facts", { handler: async (_text, ctx) => ctx.ui.notify(JSON.stringify(facts)) });
