export default (pi) => {
  pi.registerTool({
    name: "shout",
    description: "Shouts",
    parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    prepareArguments: (given) => ({ text: given.text ?? given.words }),
    execute: async (_id, { text }) => ({ content: [{ type: "text", text: text.toUpperCase() }] }),
  });
};
