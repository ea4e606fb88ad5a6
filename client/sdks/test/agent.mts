// An agent with one tool, on an official SDK. It knows nothing of ibid, and takes its base URL as the SDK does.
// Usage: agent.mts API RECEIPT_URL PROMPT
import { execSync } from "node:child_process";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const [api, receiptURL, prompt] = process.argv.slice(2) as [keyof typeof agents, string, string];
const model = "mock";
const name = "shell";
const schema = { type: "object" as const, properties: { command: { type: "string" } }, required: ["command"] };

function run(input: unknown): string {
  return execSync((input as { command: string }).command, { encoding: "utf8" });
}

/** Tells the upstream of each event, since it sends the next only then. */
async function receive<Event>(stream: AsyncIterable<Event>): Promise<Event[]> {
  const events: Event[] = [];
  for await (const event of stream) {
    events.push(event);
    await fetch(receiptURL);
  }
  return events;
}

async function messages(): Promise<void> {
  const client = new Anthropic({ maxRetries: 0 });
  const tools = [{ name, input_schema: schema }];
  const history: Anthropic.MessageParam[] = [{ role: "user", content: prompt }];
  for (;;) {
    const stream = client.messages.stream({ model, max_tokens: 100, tools, messages: history });
    await receive(stream);
    const { content } = await stream.finalMessage();
    const call = content.find((block) => block.type === "tool_use");
    if (!call) return;
    history.push({ role: "assistant", content });
    history.push({ role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: run(call.input) }] });
  }
}

async function chat(): Promise<void> {
  const client = new OpenAI({ maxRetries: 0 });
  const tools = [{ type: "function" as const, function: { name, parameters: schema } }];
  const history: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content: prompt }];
  for (;;) {
    const stream = client.chat.completions.stream({ model, tools, messages: history });
    await receive(stream);
    const message = await stream.finalMessage();
    const call = message.tool_calls?.[0];
    if (call?.type !== "function") return;
    history.push(message, { role: "tool", tool_call_id: call.id, content: run(JSON.parse(call.function.arguments)) });
  }
}

async function responses(): Promise<void> {
  const client = new OpenAI({ maxRetries: 0 });
  const tools = [{ type: "function" as const, name, parameters: schema, strict: false }];
  const input: OpenAI.Responses.ResponseInput = [{ role: "user", content: prompt }];
  for (;;) {
    const events = await receive(await client.responses.create({ model, tools, input, store: false, stream: true }));
    const output = events.flatMap((event) => (event.type === "response.completed" ? event.response.output : []));
    const call = output.find((item) => item.type === "function_call");
    if (!call) return;
    input.push(...(output as OpenAI.Responses.ResponseInput));
    input.push({ type: "function_call_output", call_id: call.call_id, output: run(JSON.parse(call.arguments)) });
  }
}

const agents = { messages, chat, responses };
await agents[api]();
