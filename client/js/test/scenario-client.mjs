// Drives the packed client for internal/testing/clienttest, whose Program says what it reads and writes.

import { createInterface } from "node:readline";
import { Client, RefusedError } from "ibid-dedup";

function messagesOf(history) {
  const exchanges = history.flatMap(({ id, text }) => [
    { role: "assistant", tool_calls: [{ id, function: { name: "read", arguments: JSON.stringify({ path: id }) } }] },
    { role: "tool", tool_call_id: id, content: text },
  ]);
  return [{ role: "user", content: "Look." }, ...exchanges];
}

const resultsIn = (messages) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const figuresOf = ({ error, budget }) => ({ failed: error !== undefined, fill: budget.fillTokens });

async function answer(client, { op, result, history, text }) {
  const context = client.context("s");
  const messages = messagesOf(history);
  if (op === "transform") {
    const call = { tool: "read", callId: result.id, args: { path: result.id } };
    const reply = await context.transformResult({ ...call, text: result.text }, messages);
    return { texts: reply.blocks, ...figuresOf(reply) };
  }
  if (op === "restore") return { texts: resultsIn(await context.restoreOrphans(messages)) };
  if (op === "rewrite") {
    const outcome = await client.transformMessages(messages, { session: "s", canExpand: true });
    return { texts: resultsIn(outcome.messages), ...figuresOf(outcome) };
  }
  if (op === "check") return { refused: Boolean((await context.checkCall({ tool: "write", args: { text } })).blockReason) };
  const expansion = await client.expand({ id: text });
  return { texts: [expansion.text], failed: expansion.isError };
}

function refusal(error) {
  if (!(error instanceof RefusedError)) throw error;
  return { refused: true };
}

let client;
for await (const line of createInterface({ input: process.stdin })) {
  if (client) console.log(JSON.stringify(await answer(client, JSON.parse(line)).catch(refusal)));
  else client = new Client(JSON.parse(line));
}
