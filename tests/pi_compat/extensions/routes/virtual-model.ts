export default (pi) =>
  pi.registerVirtualModel({
    provider: "router",
    id: "auto",
    name: "Auto",
    route: () => ({ model: { provider: "test", id: "model" }, thinkingLevel: "off" }),
  });
