import { createAssistantMessageEventStream, fauxAssistantMessage } from "@earendil-works/pi-ai";

export default (pi) =>
  pi.registerProvider("mine", {
    api: "mine",
    models: [{ id: "model" }],
    streamSimple(_model, context) {
      const stream = createAssistantMessageEventStream();
      stream.push({
        type: "done",
        reason: "stop",
        message: fauxAssistantMessage(`I read ${JSON.stringify(context.messages.at(-1).content)}`),
      });
      return stream;
    },
  });
