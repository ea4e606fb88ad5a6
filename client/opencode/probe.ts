// ibid doctor's round trip. It plays OpenCode's part for the installed plugin: a text is read twice, and then expanded.

import { readFileSync } from "node:fs";
import { expandTool } from "../js/ibid.ts";
import type { HostMessage, ToolState } from "./host.ts";
import plugin from "./index.ts";

const { session, text } = JSON.parse(readFileSync(0, "utf8")) as { session: string; text: string };
const hooks = await plugin({ client: { app: { agents: async () => ({ data: [] }) } } });

function completedRead(filePath: string): ToolState {
  return { status: "completed", input: { filePath }, output: text };
}

const repeat = completedRead("second.txt");
const messages = [completedRead("first.txt"), repeat].map(
  (state, at): HostMessage => ({
    info: { sessionID: session, role: "assistant" },
    parts: [{ type: "tool", tool: "read", callID: `${session}-${at}`, state }],
  }),
);
await hooks["experimental.chat.messages.transform"]({}, { messages });
const expansion = await hooks.tool[expandTool.name]?.execute({ id: repeat.output });
process.stdout.write(JSON.stringify({ reply: repeat.output, expansion }));
