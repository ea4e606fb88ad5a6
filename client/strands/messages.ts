// Translates between the SDK's messages and the texts that the service knows.

import { JsonBlock, Message, TextBlock, ToolResultBlock, type ToolUseBlock } from "@strands-agents/sdk";
import type { Item } from "../js/history.ts";
import { type Orphan, type Reply, restore } from "../js/reader.ts";

type Content = ToolResultBlock["content"][number];

function textOf(block: Content): string | undefined {
  if (block.type === "textBlock") return block.text;
  return block.type === "jsonBlock" ? JSON.stringify(block.json) : undefined;
}

/** A result's text and JSON blocks, as a provider sends them. */
export function textsOf(result: ToolResultBlock): string[] {
  return result.content.flatMap((block) => textOf(block) ?? []);
}

function withText(block: Content, text: string): Content {
  try {
    return block.type === "jsonBlock" ? new JsonBlock({ json: JSON.parse(text) }) : new TextBlock(text);
  } catch {
    // A withheld result, or one that the user's command wrote, need not be JSON.
    return new TextBlock(text);
  }
}

/** Returns the same object if the reply changes nothing. */
export function withReply(result: ToolResultBlock, reply: Reply): ToolResultBlock {
  const texts = [...(reply.blocks ?? [])];
  const content = result.content.map((block) => {
    const before = textOf(block);
    const after = before === undefined ? undefined : texts.shift();
    return after === undefined || after === before ? block : withText(block, after);
  });
  const status = (reply.isError ?? result.status === "error") ? "error" : "success";
  if (status === result.status && content.every((block, at) => block === result.content[at])) return result;
  const error = status === "error" && !reply.dropCopies ? result.error : undefined;
  return new ToolResultBlock({ toolUseId: result.toolUseId, status, content, error });
}

/** Lists every text in the messages, each result with its call's arguments. */
export function itemsOf(messages: readonly Message[]): Item[] {
  const items: Item[] = [];
  const calls = new Map<string, ToolUseBlock>();
  for (const { role, content } of messages) {
    for (const block of content) {
      if (block.type === "textBlock") {
        items.push({ kind: `${role}_message`, text: block.text });
      } else if (block.type === "toolUseBlock") {
        calls.set(block.toolUseId, block);
        items.push({ kind: "tool_input", text: JSON.stringify(block.input ?? {}), callId: block.toolUseId, tool: block.name });
      } else if (block.type === "toolResultBlock") {
        const call = calls.get(block.toolUseId);
        items.push({
          kind: "result",
          text: textsOf(block).join("\n"),
          callId: block.toolUseId,
          tool: call?.name,
          args: call?.input,
        });
      }
    }
  }
  return items;
}

/** Returns the same object if the message holds none of the markers. */
export function withoutOrphans(message: Message, orphans: Orphan[], mayRestore: (result: string) => boolean): Message {
  const content = message.content.map((block) => {
    if (block.type !== "toolResultBlock") return block;
    const texts = textsOf(block);
    return mayRestore(texts.join("\n")) ? withReply(block, { blocks: texts.map((text) => restore(text, orphans)) }) : block;
  });
  if (content.every((block, at) => block === message.content[at])) return message;
  return new Message({ role: message.role, content, trackingId: message.trackingId, metadata: message.metadata });
}
