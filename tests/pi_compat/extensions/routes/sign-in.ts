export default (pi) =>
  pi.registerProvider("mine", {
    baseUrl: "ADDRESS/v1",
    api: "openai-completions",
    models: [{ id: "model" }],
    oauth: {
      name: "Mine",
      login: async (user) => ({ access: "stale", refresh: await user.onPrompt({ message: "Your code" }), expires: 0 }),
      refreshToken: async ({ refresh }) => ({ access: `fresh-${refresh}`, refresh, expires: Date.now() + 60000 }),
      getApiKey: ({ access }) => access,
    },
  });
