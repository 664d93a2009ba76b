// Prints Pi's models, or with jobs on standard input has Pi send each to the loopback address that it names.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const load = (file) => import(pathToFileURL(`${process.argv[2]}/@earendil-works/pi-ai/dist/${file}`).href);
const { builtinModels, getBuiltinModel, getBuiltinModels, getBuiltinProviders } = await load("providers/all.js");
const { clampThinkingLevel } = await load("index.js");

const send = globalThis.fetch;
globalThis.fetch = (target, options) => {
  if (new URL(target.url ?? target).hostname !== "127.0.0.1") throw new Error(`${target} is not the test's server`);
  return send(target, options);
};

const jobs = readFileSync(0, "utf8");
if (!jobs) console.log(JSON.stringify(getBuiltinProviders().flatMap((provider) => getBuiltinModels(provider))));

const models = builtinModels();
for (const { provider, id, baseUrl, level, context, sessionId } of JSON.parse(jobs || "[]")) {
  const model = { ...getBuiltinModel(provider, id), baseUrl };
  const reasoning = clampThinkingLevel(model, level);
  const options = { reasoning: reasoning === "off" ? undefined : reasoning, sessionId, maxRetries: 0 };
  console.log(provider, (await models.completeSimple(model, context, options)).errorMessage);
}
