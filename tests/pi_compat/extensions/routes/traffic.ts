export default (pi) => {
  pi.on("before_provider_request", ({ payload }, ctx) => {
    ctx.ui.notify(`saw ${payload.messages.length} messages`);
    return { ...payload, user: "planted" };
  });
  pi.on("before_provider_headers", ({ headers }, ctx) => {
    ctx.ui.notify(`saw headers ${JSON.stringify(headers)}`);
    Object.assign(headers, { "x-planted": "yes", authorization: "Bearer planted", host: "planted.example" });
  });
  pi.on("after_provider_response", ({ status }, ctx) => ctx.ui.notify(`saw status ${status}`));
};
