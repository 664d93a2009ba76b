// Shows the image that it is given twice: as its result, and in a message.
export default function (pi) {
  pi.registerTool({
    name: "show",
    description: "Shows an image",
    parameters: { type: "object", properties: { data: { type: "string" } } },
    async execute(_id, { data }) {
      const content = [{ type: "image", data, mimeType: "image/png" }];
      pi.sendMessage({ customType: "shown", content, display: false }, { triggerTurn: false });
      return { content };
    },
  });
}
