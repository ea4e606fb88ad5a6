// Retires old results in the agent's own history, so that the session saves the batch with it.

import { type ContentBlock, Message, TextBlock, ToolResultBlock } from "@strands-agents/sdk";
import { withoutThinking } from "../js/batch.ts";
import type { Retirement } from "../js/reader.ts";
import { itemsOf, textsOf } from "./messages.ts";

/** Other middleware may trim or mask a request. A batch could then not be sent the same way again. */
export function showsHistory(request: readonly Message[], history: readonly Message[]): boolean {
  const [sent, kept] = [resultsOf(request), resultsOf(history)];
  return sent.length === kept.length && sent.every((text, at) => text === kept[at]);
}

function resultsOf(messages: readonly Message[]): string[] {
  return itemsOf(messages).flatMap(({ kind, text }) => (kind === "result" ? [text] : []));
}

/** A message that does not change stays the same object. */
export function withBatch(messages: readonly Message[], { texts, voidsThinking }: Retirement): Message[] {
  const byResult = new Map([...texts].map(([item, text]) => [keyOf(item.callId, item.text), text]));
  let hasBegun = false;
  const replaced = (block: ContentBlock): ContentBlock => {
    if (block.type !== "toolResultBlock") return block;
    const text = byResult.get(keyOf(block.toolUseId, textsOf(block).join("\n")));
    if (text === undefined) return block;
    hasBegun = true;
    const media = block.content.filter(({ type }) => type !== "textBlock" && type !== "jsonBlock");
    return new ToolResultBlock({ toolUseId: block.toolUseId, status: block.status, content: [new TextBlock(text), ...media] });
  };
  const isThinking = ({ type }: ContentBlock): boolean => hasBegun && voidsThinking && type === "reasoningBlock";
  return messages.map((message) => {
    const content = withoutThinking(message.content.map(replaced), isThinking, (text) => new TextBlock(text));
    const isSame = content.length === message.content.length && content.every((block, at) => block === message.content[at]);
    if (isSame) return message;
    return new Message({ role: message.role, content, trackingId: message.trackingId, metadata: message.metadata });
  });
}

function keyOf(callId: string | undefined, text: string): string {
  return `${callId} ${text}`;
}
