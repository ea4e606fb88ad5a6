// ibid doctor's round trip. It plays OpenClaw's part for the installed plugin: the
// arguments are a session and a text, which is read twice and then expanded.

import { dirname } from "node:path";
import { type Api, type Hooks, type Message, type Tool, textsOf } from "./host.ts";
import plugin from "./index.ts";

const [session = "", text = ""] = process.argv.slice(2);
const scope = { runtime: "openclaw", sessionId: session, sessionKey: session, runId: session };
const hooks: Partial<Hooks> = {};
let middleware: Parameters<Api["registerAgentToolResultMiddleware"]>[0] | undefined;
let tool: Tool | undefined;

plugin.register({
  rootDir: dirname(import.meta.dirname),
  config: {},
  on: (name, handler) => {
    hooks[name] = handler;
  },
  registerTool: (create) => {
    tool = create();
  },
  registerAgentToolResultMiddleware: (handler) => {
    middleware = handler;
  },
});

async function read(toolCallId: string): Promise<string> {
  const args = { path: `${toolCallId}.txt` };
  const call: Message = { role: "assistant", content: [{ type: "toolCall", id: toolCallId, name: "read", arguments: args }] };
  hooks.before_message_write?.({ message: call }, scope);
  const result = { content: [{ type: "text", text }] };
  const { content } = (await middleware?.({ toolCallId, toolName: "read", args, result }, scope))?.result ?? result;
  hooks.tool_result_persist?.({ message: { role: "toolResult", toolCallId, content } }, scope);
  return textsOf(content).join("\n");
}

hooks.llm_input?.({ prompt: "Read both files.", historyMessages: [] }, scope);
await read("first");
const reply = await read("second");
const expansion = textsOf((await tool?.execute("third", { id: reply }))?.content).join("\n");
process.stdout.write(JSON.stringify({ reply, expansion }));
