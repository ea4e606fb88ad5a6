// A request to a model, in the terms that ibid needs.

/** One text that the model reads. List a turn's calls before their results. */
export interface Message {
  kind: "result" | "call" | "user" | "assistant";
  callId?: string;
  /** A result may leave these two out if its call is listed. */
  tool?: string;
  args?: unknown;
  /** The text blocks, as the host has them and never as ibid rewrote them. A call has none. */
  blocks: string[];
  isError?: boolean;
  /** Puts as many other blocks into the outgoing request. Without it the text cannot be changed. */
  replace?: (blocks: string[]) => void;
  /** Takes the thinking in or just before this message out of the outgoing request. */
  dropThinking?: () => void;
}

export function isByModel({ kind }: Message): boolean {
  return kind === "call" || kind === "assistant";
}

export function mayChange(message: Message): boolean {
  return !isByModel(message) && message.replace !== undefined && message.blocks.length > 0;
}

/** Lists one turn of the model. A turn in which it only thought still shows that it has answered. */
export function modelTurn(
  texts: string[],
  calls: Pick<Message, "callId" | "tool" | "args">[],
  dropThinking: () => void,
): Message[] {
  const spoken: Message[] = texts.length > 0 || calls.length === 0 ? [{ kind: "assistant", blocks: texts }] : [];
  const made = calls.map((call): Message => ({ kind: "call", blocks: [], ...call }));
  return [...spoken, ...made].map((message) => ({ ...message, dropThinking }));
}
