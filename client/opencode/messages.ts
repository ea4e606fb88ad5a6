// Lists OpenCode's messages as the model will read them.

import { type Message, modelTurn } from "../js/messages.ts";
import type { HostMessage, Part, ToolState } from "./host.ts";

/** What the model gets for a result that the host has pruned, although the part still has its text. */
const cleared = "[Old tool result content cleared]";
const interrupted = "[Tool execution was interrupted]";

/** A replacement changes these messages in place. */
export function listMessages(messages: HostMessage[]): Message[] {
  return messages.flatMap((message) => {
    return message.info.role === "user" ? userTexts(message.parts) : assistantTurn(message);
  });
}

export function userTexts(parts: Part[]): Message[] {
  return parts.filter(isSentText).map((part) => ({ kind: "user", ...field(part, "text") }));
}

export function isSentText(part: Part): boolean {
  return part.type === "text" && !part.ignored && Boolean(part.text);
}

function assistantTurn(message: HostMessage): Message[] {
  if (!isSent(message)) return [];
  const texts = message.parts.filter(isSentText).map(({ text }) => text ?? "");
  // What a provider's own tool returned goes back to it in a form of its own.
  const tools = message.parts.filter((part) => part.type === "tool" && !part.metadata?.providerExecuted);
  const calls = tools.map(({ callID, tool, state }) => ({ callId: callID, tool, args: state?.input }));
  const results = tools.map(({ callID, state }): Message => ({ kind: "result", callId: callID, ...resultOf(state) }));
  return [...modelTurn(texts, calls, () => dropThinking(message)), ...results];
}

/** The host leaves out a turn of which nothing remains. */
function dropThinking(message: HostMessage): void {
  message.parts = message.parts.filter(({ type }) => type !== "reasoning");
}

/** The host leaves out a turn that failed, unless the user stopped it after it had said or done something. */
function isSent({ info, parts }: HostMessage): boolean {
  if (!info.error) return parts.length > 0;
  const hasContent = parts.some(({ type }) => type !== "step-start" && type !== "reasoning");
  return info.error.name === "MessageAbortedError" && hasContent;
}

function resultOf(state: ToolState | undefined): Pick<Message, "blocks" | "replace" | "isError"> {
  const metadata = state?.metadata ?? {};
  switch (state?.status) {
    case "completed":
      if (state.time?.compacted) return { blocks: [cleared] };
      // The host does not flag a command that fails.
      return { ...field(state, "output"), isError: Boolean(metadata.exit) };
    case "error": {
      const hasPartialOutput = metadata.interrupted === true && typeof metadata.output === "string";
      return { ...(hasPartialOutput ? field(metadata, "output") : field(state, "error")), isError: true };
    }
    default:
      return { blocks: [interrupted], isError: true };
  }
}

function field<Owner extends object>(owner: Owner, name: keyof Owner): Pick<Message, "blocks" | "replace"> {
  const text = owner[name];
  return {
    blocks: typeof text === "string" ? [text] : [],
    replace: ([other]) => Object.assign(owner, { [name]: other }),
  };
}
