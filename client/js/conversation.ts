// Whole requests, for hosts that show a plugin the list of messages as it leaves.

import type { Bytes, Settings } from "./api.ts";
import { encodeArguments } from "./history.ts";
import type { Entry, Journal } from "./journal.ts";
import { isByModel, type Message, mayChange } from "./messages.ts";
import { type Platform, ServiceError } from "./platform.ts";
import { withheldBlocks } from "./reader.ts";
import type { Caller, Service } from "./service.ts";

const kinds = {
  result: "ITEM_KIND_RESULT",
  call: "ITEM_KIND_TOOL_INPUT",
  user: "ITEM_KIND_USER_MESSAGE",
  assistant: "ITEM_KIND_ASSISTANT_MESSAGE",
} as const;

interface Answer {
  /** By position, each message that must go otherwise than it did before. */
  rewrites: Map<number, Entry>;
  redacting: boolean;
}

/** The requests of one session. Its methods change messages through `replace`, and reject only if that throws. */
export class Conversation {
  readonly #service: Service;
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #session: string;

  constructor(service: Service, journal: Journal, settings: Settings, session: string) {
    this.#service = service;
    this.#journal = journal;
    this.#settings = settings;
    this.#session = session;
  }

  /** Rewrites a request. What was sent before goes the same way again, also when the service does not answer. */
  async rewrite(messages: Message[], offers: { expandTool: boolean }): Promise<void> {
    const answered = messages.findLastIndex(isByModel) + 1;
    const page = await this.#journal.open(this.#session, messages);
    const earlier = messages.map((_, at) => {
      const entry = page.entries[at];
      // Nothing depends yet on a text that the model has not answered, so it gets another chance.
      return entry?.withheld && at >= answered ? undefined : entry;
    });
    const wayBack = offers.expandTool ? "WAY_BACK_EXPAND_TOOL" : undefined;
    const answer = await this.#ask(messages, earlier, { wayBack });
    const failsClosed = !answer && (await this.#failsClosed());

    const sent = new Map<number, Entry>();
    for (const [at, message] of messages.entries()) {
      if (!mayChange(message)) continue;
      const usual = answer?.rewrites.get(at) ?? earlier[at] ?? {};
      const withheld = failsClosed && !usual.redacted;
      const entry = withheld
        ? { blocks: withheldBlocks(message.blocks), redacted: true, withheld }
        : { ...usual, redacted: answer?.redacting || usual.redacted };
      // An answered text comes back with the service, or one outage could cost the whole history for good.
      if (!withheld || at >= answered) sent.set(at, entry);
      if (entry.blocks) message.replace?.(entry.blocks);
    }
    page.record(sent);
  }

  /**
   * Only hides secrets, for texts that a model reads outside the conversation, as a summariser does.
   * It reports whether it had to withhold them instead.
   */
  async redact(messages: Message[]): Promise<{ withheld: boolean }> {
    const answer = await this.#ask(messages, [], { partial: true });
    const withheld = !answer && (await this.#failsClosed());
    for (const [at, message] of messages.entries()) {
      const blocks = withheld ? withheldBlocks(message.blocks) : answer?.rewrites.get(at)?.blocks;
      if (blocks && mayChange(message)) message.replace?.(blocks);
    }
    return { withheld };
  }

  #ask(messages: Message[], earlier: (Entry | undefined)[], options: object): Promise<Answer | undefined> {
    const { platform } = this.#service;
    const work = async (call: Caller): Promise<Answer> => {
      const listed = messages.map((message, at) => toWire(platform, message, earlier[at]));
      const response = await call("TransformConversation", {
        session: this.#session,
        context: "main",
        settings: this.#settings,
        conversation: { ...options, messages: listed },
      });
      const rewrites = new Map<number, Entry>();
      for (const { index = 0, blocks, private: isPrivate } of response.rewrites ?? []) {
        if (blocks && blocks.length !== messages[index]?.blocks.length) {
          throw new ServiceError("error", `the service's rewrite does not fit message ${index}`);
        }
        rewrites.set(index, { blocks: blocks?.map((block) => platform.decode(block)), isPrivate });
      }
      return { rewrites, redacting: response.redacting === true || this.#settings.redact === true };
    };
    return this.#service.attempt<Answer | undefined>(work, () => undefined);
  }

  async #failsClosed(): Promise<boolean> {
    return this.#settings.redact === true || (await this.#service.failsClosed());
  }
}

function toWire(platform: Platform, message: Message, earlier: Entry | undefined): object {
  const encode = (blocks: string[] = []): Bytes[] => blocks.map((block) => platform.encode(block));
  return {
    kind: kinds[message.kind],
    callId: message.callId,
    tool: message.tool,
    arguments: encodeArguments(platform, message.args),
    blocks: encode(message.blocks),
    isError: message.isError,
    fixed: message.replace === undefined,
    sent: earlier && { blocks: encode(earlier.blocks) },
  };
}
