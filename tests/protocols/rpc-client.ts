// Drives one run with Pi's own RpcClient, and prints what it learned.
// Arguments: the path of Pi's rpc-client.js, and the program to start.

interface AgentEvent {
  type: string;
  toolName?: string;
}

interface RpcClient {
  start(): Promise<void>;
  stop(): Promise<void>;
  getState(): Promise<{ model: { id: string } }>;
  promptAndWait(message: string): Promise<AgentEvent[]>;
  getLastAssistantText(): Promise<string | null>;
  getSessionStats(): Promise<{ toolCalls: number }>;
}

const [modulePath, cliPath]: string[] = process.argv.slice(2);
const pi: { RpcClient: new (options: { cliPath: string }) => RpcClient } = await import(modulePath);
const client: RpcClient = new pi.RpcClient({ cliPath });

await client.start();
const { model } = await client.getState();
const events: AgentEvent[] = await client.promptAndWait("Read it");
const tools = events.filter((event) => event.type === "tool_execution_end").map((event) => event.toolName);
const answer = await client.getLastAssistantText();
const { toolCalls } = await client.getSessionStats();
await client.stop();

console.log(JSON.stringify({ model: model.id, tools, answer, toolCalls }));
