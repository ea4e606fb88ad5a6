// A whole agent with a retriever. Its model is scripted, so it runs offline.
//
// Install the package as docs/typescript.md says, copy examples/ into that project, and run:
// node examples/typescript/agent.mts

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Client, expandTool } from "ibid-dedup";

interface Call {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

interface Message {
  role: "user" | "assistant" | "tool";
  content: string | null;
  tool_calls?: Call[];
  tool_call_id?: string;
}

const handbook = readFileSync(new URL("../handbook.txt", import.meta.url), "utf8");
const passages = handbook.trim().split("\n\n");
const questions = [
  "How long does a refund take?",
  "Is the label for a return free, and when is the refund released?",
  "Do I get a refund or a replacement for a damaged parcel?",
  "Is shipping refunded for a faulty item?",
];

const ibid = new Client({ timeoutMs: 30_000 });
const session = `example-${randomUUID().slice(0, 8)}`;

function wordsIn(text: string): string[] {
  return [...new Set(text.toLowerCase().match(/\w{4,}/g))];
}

/** Returns the three passages that share the most words with the query. */
function search({ query }: { query: string }): string {
  const hits = passages.map((text, id) => {
    const shared = wordsIn(query).filter((word) => wordsIn(text).includes(word));
    return { id, score: shared.length, text };
  });
  return JSON.stringify(hits.sort((a, b) => b.score - a.score).slice(0, 3));
}

/** Searches for each question, and then answers. A real model would be offered search and expandTool. */
function callModel(messages: Message[]): Message {
  const last = messages.at(-1);
  if (last?.role === "tool") return { role: "assistant", content: "The handbook answers that." };
  const asked = { name: "search", arguments: JSON.stringify({ query: last?.content }) };
  return { role: "assistant", content: null, tool_calls: [{ id: `call_${randomUUID()}`, type: "function", function: asked }] };
}

async function runTool({ name, arguments: args }: Call["function"]): Promise<string> {
  if (name === expandTool.name) return (await ibid.expand(args)).text;
  const { blockReason } = await ibid.context(session).checkCall({ tool: name, args });
  return blockReason ?? search(JSON.parse(args));
}

/** Calls the model until it calls no tool. The history keeps the original texts. */
async function answer(history: Message[]): Promise<void> {
  for (;;) {
    const { messages, tokensIn, tokensOut } = await ibid.transformMessages(history, { session, canExpand: true });
    if (tokensIn > 0) console.log(`  the hits have ${tokensIn} tokens, and the model gets ${tokensOut}`);
    const reply = callModel(messages);
    history.push(reply);
    if (!reply.tool_calls) return;
    for (const call of reply.tool_calls) {
      history.push({ role: "tool", tool_call_id: call.id, content: await runTool(call.function) });
    }
  }
}

const history: Message[] = [];
for (const question of questions) {
  console.log(question);
  history.push({ role: "user", content: question });
  await answer(history);
}
const report = await ibid.report(session);
console.log(`Saved ${report.net_tokens_saved} of ${report.tokens_in} tokens, net of ibid's own.`);
