// Lists pi's messages as the model will read them.

import { withoutThinking } from "../js/batch.ts";
import { type Message, modelTurn } from "../js/messages.ts";
import type { Block, HostMessage } from "./host.ts";

/** A replacement changes these messages in place. */
export function listMessages(messages: HostMessage[]): Message[] {
  return messages.flatMap((message): Message[] => {
    switch (message.role) {
      case "assistant":
        return assistantTurn(message);
      case "toolResult":
        return [{ kind: "result", callId: message.toolCallId, isError: message.isError, ...contentOf(message) }];
      case "user":
      case "custom":
        return [{ kind: "user", ...contentOf(message) }];
      case "bashExecution":
        return message.excludeFromContext ? [] : [userField(message, "command"), userField(message, "output")];
      case "compactionSummary":
      case "branchSummary":
        return [userField(message, "summary")];
      default:
        return [];
    }
  });
}

function assistantTurn(message: HostMessage): Message[] {
  // The host keeps a turn that broke off, but does not send it.
  if (message.stopReason === "error" || message.stopReason === "aborted") return [];
  const calls = blocksOf(message, "toolCall").map((call) => ({
    callId: call.id,
    tool: call.name,
    args: call.arguments,
  }));
  return modelTurn(contentOf(message).blocks, calls, () => dropThinking(message));
}

function dropThinking(message: HostMessage): void {
  if (!Array.isArray(message.content)) return;
  const say = (text: string): Block => ({ type: "text", text });
  message.content = withoutThinking(message.content, ({ type }) => type === "thinking", say);
}

function blocksOf({ content }: HostMessage, type: string): Block[] {
  return Array.isArray(content) ? content.filter((block) => block.type === type) : [];
}

function contentOf(message: HostMessage): Pick<Message, "blocks" | "replace"> {
  if (typeof message.content === "string") {
    return { blocks: [message.content], replace: ([content]) => Object.assign(message, { content }) };
  }
  const texts = blocksOf(message, "text");
  return {
    blocks: texts.map(({ text }) => text ?? ""),
    replace(blocks) {
      for (const [at, block] of texts.entries()) block.text = blocks[at];
    },
  };
}

function userField(message: HostMessage, field: "command" | "output" | "summary"): Message {
  const text = message[field];
  return { kind: "user", blocks: text ? [text] : [], replace: ([other]) => Object.assign(message, { [field]: other }) };
}
