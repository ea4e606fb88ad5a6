// ibid doctor's round trip. It plays pi's part for the installed extension: a text is read twice, and then expanded.

import { readFileSync } from "node:fs";
import type { Block, Hooks, HostMessage, Tool } from "./host.ts";
import register from "./index.ts";

const { session, text } = JSON.parse(readFileSync(0, "utf8")) as { session: string; text: string };
const hooks: Partial<Hooks> = {};
const tools: Tool[] = [];

register({
  on: (name, hook) => Object.assign(hooks, { [name]: hook }),
  registerTool: (tool) => tools.push(tool),
  getActiveTools: () => tools.map(({ name }) => name),
});

function read(path: string, result: Block): HostMessage[] {
  const id = `${session}-${path}`;
  return [
    { role: "assistant", content: [{ type: "toolCall", id, name: "read", arguments: { path } }] },
    { role: "toolResult", toolCallId: id, content: [result] },
  ];
}

const repeat = { type: "text", text };
const messages = [...read("first.txt", { type: "text", text }), ...read("second.txt", repeat)];
await hooks.context_with_system?.({ messages }, { sessionManager: { getSessionId: () => session } });
const expanded = await tools[0]?.execute("third", { id: repeat.text });
process.stdout.write(JSON.stringify({ reply: repeat.text, expansion: expanded?.content[0]?.text }));
