// A caller's message list, which is rewritten in copies.

import type { Item } from "../history.ts";
import type { Message } from "../messages.ts";
import { dropThinking, type Fields, isCompaction, isFields, isReasoning, partsOf, read, write } from "./formats.ts";

export class MessageList<Given> {
  readonly parts: Message[] = [];
  /** The position of the first part that the provider has not hidden behind a summary. */
  readonly firstVisible: number = 0;
  readonly #outgoing: Given[];
  /** The positions of the messages that are left out. */
  readonly #dropped = new Set<number>();

  constructor(messages: readonly Given[]) {
    this.#outgoing = [...messages];
    const reasoning: number[] = [];
    for (const [at, message] of messages.entries()) {
      const copy = copyOf(message, at);
      if (isReasoning(copy)) reasoning.push(at);
      for (const { slots, args, ...part } of partsOf(copy)) {
        const blocks = slots.map(read);
        const replace = (others: string[]): void => {
          if (others.every((text, position) => text === blocks[position])) return;
          for (const [position, slot] of slots.entries()) write(slot, others[position] ?? "");
          this.#outgoing[at] = copy as Given;
        };
        const reasoningBefore = reasoning.splice(0);
        const drop = (): void => {
          for (const position of reasoningBefore) this.#dropped.add(position);
          if (copy.role === "assistant" && dropThinking(copy)) this.#outgoing[at] = copy as Given;
        };
        this.parts.push({ ...part, args: parsed(args), blocks, replace, dropThinking: drop });
      }
      // The summary may stand anywhere in the message, so none of that counts.
      if (isCompaction(copy)) this.firstVisible = this.parts.length;
    }
  }

  /** A message that has not changed is the caller's own object. */
  outgoing(): Given[] {
    return this.#outgoing.filter((_, at) => !this.#dropped.has(at));
  }

  visibleItems(): Item[] {
    const calls = new Map<string | undefined, Message>();
    const items = this.parts.map((part): Item => {
      const { kind, callId } = part;
      const text = part.blocks.join("\n");
      if (kind === "result") return { kind, text, callId, tool: calls.get(callId)?.tool, args: calls.get(callId)?.args };
      if (kind !== "call") return { kind: `${kind}_message`, text };
      calls.set(callId, part);
      return { kind: "tool_input", text: JSON.stringify(part.args) ?? "", callId, tool: part.tool };
    });
    return items.slice(this.firstVisible).filter(({ text }) => text);
  }
}

/** Some providers give a call's arguments as JSON, and some as an object. */
export function parsed(args: unknown): unknown {
  try {
    return typeof args === "string" ? JSON.parse(args) : args;
  } catch {
    return args;
  }
}

function copyOf(message: unknown, at: number): Fields {
  const copy = plain(message);
  // To pass over such a message would also pass it by redaction.
  if (!isFields(copy) || "parts" in copy || "lc_kwargs" in copy || holdsAiSdkResult(copy)) {
    throw new TypeError(
      `ibid cannot read message ${at}: it reads those of Chat Completions, Responses, Anthropic's Messages and Bedrock's Converse`,
    );
  }
  return copy;
}

function holdsAiSdkResult({ content }: Fields): boolean {
  return Array.isArray(content) && content.some((block) => isFields(block) && block.type === "tool-result");
}

/** Unlike structuredClone, this shares an image's bytes and takes a URL. */
function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  return isFields(value) ? Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, plain(entry)])) : value;
}
