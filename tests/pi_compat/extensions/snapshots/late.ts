export const WORD = "before";

export default (pi) => {
  const facts = FACTS;
  pi.registerCommand("facts", { handler: async (_text, ctx) => ctx.ui.notify(JSON.stringify(facts)) });
};
