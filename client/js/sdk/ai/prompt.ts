// Translates the SDK's prompt into Anthropic's form, which the client reads, and back.

import type { LanguageModelMiddleware } from "ai";
import { withoutThinking } from "../../batch.ts";

export type CallOptions = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type PromptMessage = CallOptions["prompt"][number];
type Part = Exclude<PromptMessage["content"], string>[number];
type Output = Extract<Part, { type: "tool-result" }>["output"];
type OutputBlocks = Extract<Output, { type: "content" }>["value"];

interface Block {
  type: string;
  text?: string;
  content?: string | OutputBlocks;
  [field: string]: unknown;
}

/** It has one block for each part. */
export interface Listed {
  role: string;
  content: Block[];
}

export function listPrompt({ prompt, tools = [] }: CallOptions): Listed[] {
  const providersTools = new Set(tools.filter(({ type }) => type === "provider").map(({ name }) => name));
  const blockOf = (part: Part, role: string): Block => {
    if (isCompaction(part)) return { type: "compaction", content: "A summary." };
    if (part.type === "text") return { type: "text", text: part.text };
    if (part.type === "reasoning") return { type: "thinking" };
    if (part.type === "tool-call") return { type: "tool_use", id: part.toolCallId, name: part.toolName, input: part.input };
    // A provider made the results in its own messages, and holds the JSON of its own tools to a schema.
    const isOurs = part.type === "tool-result" && role === "tool";
    if (!isOurs || (providersTools.has(part.toolName) && part.output.type === "json")) return { type: "other" };
    const isError = part.output.type.startsWith("error");
    return { type: "tool_result", tool_use_id: part.toolCallId, is_error: isError, content: contentOf(part.output) };
  };
  return prompt.map(({ role, content }) => ({
    role: role === "tool" ? "user" : role,
    content: typeof content === "string" ? [] : content.map((part) => blockOf(part, role)),
  }));
}

/** Providers mark it in their own options, or by a kind of their own. */
function isCompaction(part: Part): boolean {
  if (part.type === "custom" && part.kind.endsWith("compaction")) return true;
  return Object.values(part.providerOptions ?? {}).some((options) => options?.type === "compaction");
}

function contentOf(output: Output): Block["content"] {
  if (output.type === "execution-denied") return undefined;
  return output.type === "json" || output.type === "error-json" ? JSON.stringify(output.value) : output.value;
}

/** Returns the message with the texts of `listed`. */
export function withTexts(message: PromptMessage, listed: Listed): PromptMessage {
  if (typeof message.content === "string") return message;
  if (message.role === "assistant") {
    // Only the loss of its thinking changes the model's own turn.
    const say = (text: string) => ({ type: "text" as const, text });
    return { ...message, content: withoutThinking(message.content, ({ type }) => type === "reasoning", say) };
  }
  const content = message.content.map((part, at) => {
    const block = listed.content[at];
    if (part.type === "text") return { ...part, text: block?.text ?? part.text };
    return part.type === "tool-result" ? { ...part, output: withContent(part.output, block?.content) } : part;
  });
  return { ...message, content } as PromptMessage;
}

function withContent(output: Output, content: Block["content"]): Output {
  if (content === undefined || content === contentOf(output)) return output;
  if (typeof content !== "string") return { ...output, type: "content", value: content };
  return { ...output, type: output.type.startsWith("error") ? "error-text" : "text", value: content };
}
