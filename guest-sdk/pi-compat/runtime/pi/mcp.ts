// `pi.registerMcpServer`, served inside the guest by Pi's own MCP client: it reaches a server only
// through `child_process` or `fetch`, and so only with the package's `exec:` or `net:` grant.

import { createMcpExtension, type McpServerConfig } from "@earendil-works/pi-coding-agent";
import { native } from "#boot";
import { api } from "./api.js";
import { emit } from "./events.js";

const servers = new Map<string, object>();
let hasClient = false;

export function getMcpServers(): object[] {
  return [...servers.values()];
}

function announce(): void {
  void emit("mcp_servers_change", { servers: getMcpServers() });
}

export function registerMcpServer(name: string, config: McpServerConfig): void {
  // Pinfold has no code mode or tool search, so the model is offered the tools directly.
  servers.set(name, { name, config: { ...config, exposure: "direct" }, extensionPath: native.packageFolder });
  if (hasClient) {
    announce();
    return;
  }
  hasClient = true;
  // The client's `/mcp` would clash between packages.
  const host = { ...api, registerCommand(): void {} };
  void createMcpExtension({ loadConfig: () => ({ servers: [], errors: [] }) as never })(host as never);
}

export function unregisterMcpServer(name: string): void {
  if (servers.delete(name)) announce();
}
