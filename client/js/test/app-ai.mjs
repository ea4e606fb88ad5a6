// An application on the AI SDK for internal/testing/clienttest, whose Adapter says what it must do.

import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, pruneMessages, streamText, tool, wrapLanguageModel } from "ai";
import { RefusedError } from "ibid-dedup";
import { ibidMiddleware, ibidTools } from "ibid-dedup/ai";
import { z } from "zod";

const provider = createOpenAICompatible({ name: "scripted", baseURL: process.env.OPENAI_BASE_URL, includeUsage: true });
const model = wrapLanguageModel({ model: provider("gpt-4.1"), middleware: ibidMiddleware() });

async function run(options) {
  const all = { model, stopWhen: isStepCount(10), ...options };
  if (process.argv[2] === "generate") return (await generateText(all)).responseMessages;
  const result = streamText({ ...all, onError() {} });
  for await (const part of result.stream) if (part.type === "error") throw part.error;
  return result.responseMessages;
}

const search = tool({
  inputSchema: z.object({ ids: z.array(z.number()) }),
  async *execute({ ids }) {
    yield "Searching.";
    yield ids.map((id, rank) => ({ id: `doc-${id}`, score: (9 - rank) / 10, text: readFileSync(`passages/${id}`, "utf8") }));
  },
});
const save = tool({
  inputSchema: z.object({ text: z.string() }),
  execute({ text }) {
    appendFileSync("saved", text);
    return "Saved.";
  },
});
const delegate = tool({
  inputSchema: z.object({ input: z.string() }),
  async execute({ input }) {
    await run({ prompt: input, tools: ibidTools({ search }) });
    return "The helper is done.";
  },
});

async function summarised(messages) {
  const { text } = await generateText({ model, messages: [...messages.slice(0, -4), { role: "user", content: "Sum up." }] });
  return [{ role: "user", content: text }, ...messages.slice(-4)];
}

async function takeTurn({ session, prompt, mode }) {
  const file = `${session}.json`;
  let messages = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];
  if (mode === "summarise") messages = await summarised(messages);
  messages.push({ role: "user", content: prompt });
  const trim = (step) => ({ messages: pruneMessages({ messages: step.messages, toolCalls: "before-last-7-messages" }) });
  const answers = await run({
    messages,
    tools: ibidTools({ search, save, delegate }),
    providerOptions: { ibid: { session } },
    prepareStep: mode === "trim" ? trim : undefined,
  });
  const history = JSON.stringify([...messages, ...answers]);
  writeFileSync(file, history);
  return { history };
}

function refusal(error) {
  if (!(error instanceof RefusedError)) throw error;
  return { refusal: error.message };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await takeTurn(JSON.parse(line)).catch(refusal)));
}
