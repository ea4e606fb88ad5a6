// Finds the texts in a message of Chat Completions, Responses, Anthropic's Messages or Bedrock's Converse.

import { withoutThinking } from "../batch.ts";
import type { Message } from "../messages.ts";

export type Fields = Record<string, unknown>;

/** Where one text is. */
export interface Slot {
  holder: Fields;
  key: string;
}

/** A result, a call, or what the user or the model said. */
export interface Part extends Omit<Message, "blocks" | "replace"> {
  slots: Slot[];
}

/** The calls that a caller of the Responses API runs itself. */
const callTypes = ["function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call"];
const textFields = ["text", "stdout", "stderr"];
const thinkingTypes = ["thinking", "redacted_thinking"];
/** Gateways carry Claude's thinking in these. */
const thinkingFields = ["reasoning_details", "thinking_blocks"];

export function read({ holder, key }: Slot): string {
  // A JSON block reaches the model in about this form.
  return key in holder ? String(holder[key]) : JSON.stringify(holder.json ?? null);
}

export function write(slot: Slot, text: string): void {
  if (text === read(slot)) return;
  const { holder, key } = slot;
  if (!(key in holder)) {
    delete holder.json;
    if ("type" in holder) holder.type = "text";
  }
  holder[key] = text;
}

/** Their slots point into the message. */
export function partsOf(message: Fields): Part[] {
  const { role } = message;
  const type = String(message.type);
  if (callTypes.includes(type)) {
    return [call(message.call_id, { name: type.replace(/_call$/, ""), input: message.action ?? message.operation, ...message })];
  }
  if (type.endsWith("_call_output")) return [result(message, "output", message.call_id ?? message.id)];
  if (role === "tool" || role === "function") return [result(message, "content", message.tool_call_id)];
  return role === "user" || role === "assistant" ? partsOfTurn(message, role) : [];
}

function partsOfTurn(message: Fields, kind: "user" | "assistant"): Part[] {
  const toolParts = objects(message.content).flatMap(toolBlock);
  for (const made of objects(message.tool_calls)) {
    const described = made.function ?? made.custom;
    toolParts.push(call(made.id, isFields(described) ? described : {}));
  }
  const slots = slotsOf(message, "content");
  // A turn in which the model only thought still shows that it has answered.
  const spoken = slots.some(read) || toolParts.length === 0 ? [{ kind, slots }] : [];
  const ofKind = (wanted: Part["kind"]) => toolParts.filter((part) => part.kind === wanted);
  return [...ofKind("result"), ...spoken, ...ofKind("call")];
}

function toolBlock(block: Fields): Part[] {
  if (block.type === "tool_use") return [call(block.id, block)];
  if (block.type === "tool_result") return [result(block, "content", block.tool_use_id)];
  if (isFields(block.toolUse)) return [call(block.toolUse.toolUseId, block.toolUse)];
  if (isFields(block.toolResult)) return [result(block.toolResult, "content", block.toolResult.toolUseId)];
  return [];
}

function call(id: unknown, { name, input, arguments: args }: Fields): Part {
  return { kind: "call", callId: String(id ?? ""), tool: String(name ?? ""), args: args ?? input, slots: [] };
}

function result(holder: Fields, key: string, id: unknown): Part {
  const isError = holder.is_error === true || holder.status === "error";
  return { kind: "result", callId: String(id ?? ""), isError, slots: slotsOf(holder, key) };
}

/** Content is a string, or a list of blocks of which some are text. */
function slotsOf(holder: Fields, key: string): Slot[] {
  if (typeof holder[key] === "string") return [{ holder, key }];
  return objects(holder[key]).flatMap((block) => {
    const isJson = "json" in block && !("text" in block);
    const fields = isJson ? ["text"] : textFields.filter((field) => typeof block[field] === "string");
    return fields.map((field) => ({ holder: block, key: field }));
  });
}

/** Whether the provider shows the model this in the place of all that came before. */
export function isCompaction(message: Fields): boolean {
  if (message.type === "compaction" || message.type === "compaction_summary") return true;
  // Anthropic's has no summary if it failed, and then hides nothing.
  return objects(message.content).some((block) => block.type === "compaction" && block.content);
}

export function isFields(value: unknown): value is Fields {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function objects(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

/** Whether an item of the Responses API is nothing but thinking. */
export function isReasoning(message: Fields): boolean {
  return message.type === "reasoning";
}

/** Takes the thinking out of a model's turn, and reports whether it had any. */
export function dropThinking(message: Fields): boolean {
  const isThinking = (block: Fields) => thinkingTypes.includes(String(block.type)) || "reasoningContent" in block;
  const fields = thinkingFields.filter((field) => field in message);
  for (const field of fields) delete message[field];
  const blocks = objects(message.content);
  if (!blocks.some(isThinking)) return fields.length > 0;
  // Bedrock's blocks have no type.
  const say = (text: string): Fields => (blocks.some((block) => "type" in block) ? { type: "text", text } : { text });
  message.content = withoutThinking(blocks, isThinking, say);
  return true;
}
