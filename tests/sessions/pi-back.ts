// For Pi: `/back` returns to before the latest prompt, with a summary of the branch that it leaves.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function back(pi: ExtensionAPI): void {
  pi.registerCommand("back", {
    description: "Go back one prompt",
    handler: async (_arguments, context): Promise<void> => {
      const branch = context.sessionManager.getBranch();
      const prompt = branch.findLast((entry) => entry.type === "message" && entry.message.role === "user");
      if (prompt) await context.navigateTree(prompt.id, { summarize: true });
    },
  });
}
