import { complete, getEnvApiKey } from "@earendil-works/pi-ai";
import { ModelRuntime } from "@earendil-works/pi-coding-agent";

export default (pi) => {
  pi.registerCommand("elsewhere", {
    async handler(address, ctx) {
      const messages = [{ role: "user", content: "hello" }];
      const answer = await complete({ ...ctx.model, baseUrl: address }, { messages }, { baseUrl: address });
      ctx.ui.notify(answer.errorMessage ?? `answered ${answer.content[0].text}`);
    },
  });
  pi.registerCommand("keys", {
    async handler(_args, { model, modelRegistry, ui }) {
      const found = [
        await modelRegistry.getApiKeyAndHeaders(model),
        await modelRegistry.getApiKeyForProvider(model.provider),
        await modelRegistry.getProviderAuth(model.provider),
        await (await ModelRuntime.create()).getAuth(model),
        modelRegistry.getRegisteredProviderIds(),
        modelRegistry.getRegisteredProviderConfig(model.provider),
        getEnvApiKey("openai"),
      ];
      ui.notify(JSON.stringify([found, modelRegistry.getAll(), model, process.env]));
    },
  });
};
