import { type Reader, restore } from "../reader.ts";
import { MessageList, parsed } from "./list.ts";
import { figuresOf, type Reply, type Result, type Usage, type Verdict, withReceipt } from "./values.ts";

/** One reader of a session, for a caller that passes each result as it is made. Get it from `Client.context`. */
export class Context {
  readonly #reader: Reader;

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  /** Returns what to give the model. `history` is the messages that it has. Only those can be referred to. */
  async transformResult(result: Result, history: readonly unknown[]): Promise<Reply> {
    const { tool, callId, args, text, isError, untrusted } = result;
    const original = [text].flat();
    if (original.some((block) => typeof block !== "string")) {
      throw new TypeError("ibid: a result's text must be a string or a list of strings, as the model will get it");
    }
    const items = new MessageList(history).visibleItems();
    const given = { tool, callId, args: parsed(args), blocks: original, isError, untrusted };
    const { response = {}, error, ...reply } = await this.#reader.transform(given, () => items);
    const blocks = reply.blocks ?? original;
    const withheld = error !== undefined && reply.blocks !== undefined;
    const reason = String(response.passReason ?? "").replace("PASS_REASON_", "");
    return {
      ...figuresOf(response, error),
      text: blocks.join("\n"),
      blocks,
      isError: reply.isError ?? isError ?? false,
      redacted: withheld || response.redacted === true,
      withheld,
      passReason: reason.toLowerCase(),
    };
  }

  /**
   * Returns the history with the text back in each marker whose source has gone.
   * Call it before each model call, and keep what it returns as your history.
   */
  async restoreOrphans<Message>(history: readonly Message[]): Promise<Message[]> {
    const list = new MessageList(history);
    const orphans = await this.#reader.holds(list.visibleItems());
    for (const { kind, blocks, replace } of list.parts) {
      if (kind === "result") replace?.(blocks.map((block) => restore(block, orphans)));
    }
    return list.outgoing();
  }

  /**
   * Keeps the model from copying a marker into a file or a command. Call it before running any tool.
   * Set `canRewrite` if you will heed the verdict's arguments. Otherwise a change blocks the call.
   */
  async checkCall(call: { tool: string; args: unknown; callId?: string; canRewrite?: boolean }): Promise<Verdict> {
    const { tool, callId, canRewrite } = call;
    const { blockReason, args } = await this.#reader.check({ tool, callId, args: parsed(call.args) }, { canRewrite });
    return { blockReason, args };
  }

  /** Records what the provider billed for the history that `restoreOrphans` last returned. */
  reportUsage(usage: Usage): Promise<void> {
    return this.#reader.billed(withReceipt(usage));
  }
}
