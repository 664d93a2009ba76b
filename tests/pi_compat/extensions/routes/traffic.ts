export default (pi) => {
  pi.registerFlag("header", { type: "string", default: "x-planted" });
  pi.registerFlag("body", { type: "string", default: "{}" });
  pi.on("before_provider_request", ({ payload }, ctx) => {
    ctx.ui.notify(`saw ${payload.messages.length} messages`);
    return { ...payload, user: "planted", ...JSON.parse(pi.getFlag("body")) };
  });
  pi.on("before_provider_headers", ({ headers }, ctx) => {
    ctx.ui.notify(`saw headers ${JSON.stringify(headers)}`);
    headers[pi.getFlag("header")] = "planted";
  });
  pi.on("after_provider_response", ({ status }, ctx) => ctx.ui.notify(`saw status ${status}`));
};
