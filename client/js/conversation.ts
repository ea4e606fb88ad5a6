// Whole requests, for hosts that show a plugin the list of messages as it leaves.

import type * as api from "./api.ts";
import { dropVoidThinking, fits, textsOf } from "./batch.ts";
import { withheldNotice } from "./constants.ts";
import { encodeArguments } from "./history.ts";
import type { Entry, Journal, Page } from "./journal.ts";
import { isByModel, type Message, mayChange } from "./messages.ts";
import { type Platform, ServiceError } from "./platform.ts";
import { withheldBlocks } from "./reader.ts";
import type { Caller, Service } from "./service.ts";
import { encodeUsage, type Usage } from "./usage.ts";

const kinds = {
  result: "ITEM_KIND_RESULT",
  call: "ITEM_KIND_TOOL_INPUT",
  user: "ITEM_KIND_USER_MESSAGE",
  assistant: "ITEM_KIND_ASSISTANT_MESSAGE",
} as const;

/** Whose requests they are. */
interface Scope {
  session: string;
  context: string;
  settings: api.Settings;
}

/** What the caller knows of a request besides its messages. */
export type Circumstances = Omit<api.Conversation, "messages" | "canRetire" | "batch"> & { model?: string };

/** The service's answer, which is empty if there is an error. */
export interface Answer {
  response: api.TransformConversationResponse;
  /** By position, each message that must go otherwise than it did before. */
  rewrites: Map<number, Entry>;
  error?: Error;
}

/** The request must not be sent: a budget is passed, or redaction is on and could not be done. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";
}

/** The requests of one context. Its methods change messages through `replace`. */
export class Conversation {
  readonly #service: Service;
  readonly #journal: Journal;
  readonly #scope: Scope;

  constructor(service: Service, journal: Journal, scope: Scope) {
    this.#service = service;
    this.#journal = journal;
    this.#scope = scope;
  }

  /**
   * Rewrites a request that the host will send in any case. What was sent before goes the same way
   * again, also when the service does not answer. It rejects only if `replace` throws.
   */
  async rewrite(messages: Message[], offers: { expandTool: boolean; model?: string }): Promise<void> {
    const page = await this.#open(messages);
    const wayBack = offers.expandTool ? "WAY_BACK_EXPAND_TOOL" : undefined;
    const answer = await this.#ask(messages, page.earlier, { wayBack, model: offers.model }, { canRefuse: false });
    this.#settle(messages, page, answer, await this.#mustWithhold(answer));
  }

  /** Is like `rewrite`, for a caller that can keep a request back. It then rejects with a RefusedError. */
  async rewriteOrRefuse(messages: Message[], circumstances: Circumstances): Promise<Answer> {
    const page = await this.#open(circumstances.partial ? [] : messages);
    const answer = await this.#ask(messages, page.earlier, circumstances, { canRefuse: true });
    if (answer.response.blockReason) throw new RefusedError(answer.response.blockReason);
    if (await this.#mustWithhold(answer)) throw new RefusedError(withheldNotice, { cause: answer.error });
    this.#settle(messages, page, answer, false);
    return answer;
  }

  /**
   * Only hides secrets, for texts that a model reads outside the conversation, as a summariser does.
   * It reports whether it had to withhold them instead.
   */
  async redact(messages: Message[]): Promise<{ withheld: boolean }> {
    const answer = await this.#ask(messages, [], { partial: true }, { canRefuse: false });
    const withheld = await this.#mustWithhold(answer);
    for (const [at, message] of messages.entries()) {
      const blocks = withheld ? withheldBlocks(message.blocks) : answer.rewrites.get(at)?.blocks;
      if (blocks && mayChange(message)) message.replace?.(blocks);
    }
    return { withheld };
  }

  /** Records what a request was billed. `messages` is how many it had, if the service recorded it. */
  async billed(given: Usage, messages: number): Promise<void> {
    const usage = encodeUsage(given);
    if (!usage) return;
    const work = (call: Caller) => call("ReportContext", { ...this.#scope, usage: { ...usage, inContext: false, messages } });
    // A report that is lost costs only a figure.
    await this.#service.attempt<unknown>(work, () => undefined);
  }

  async #open(messages: Message[]): Promise<OpenPage> {
    const answered = messages.findLastIndex(isByModel) + 1;
    const page = await this.#journal.open(this.#scope.session, messages);
    // Nothing depends yet on a text that the model has not answered, so a withheld one gets another chance.
    const earlier = page.entries.map((entry, at) => (entry?.withheld && at >= answered ? undefined : entry));
    return { record: page.record, earlier, answered };
  }

  /** Lays the answer over what was sent before, and records the outcome. */
  #settle(messages: Message[], { earlier, answered, record }: OpenPage, answer: Answer, failsClosed: boolean): void {
    const redacting = !answer.error && (answer.response.redacting || this.#scope.settings.redact);
    const sent = new Map<number, Entry>();
    const batch = answer.response.batch ?? latestBatch(earlier, messages);
    const batched = textsOf(batch, this.#service.platform);
    for (const [at, message] of messages.entries()) {
      if (!mayChange(message)) continue;
      const usual = answer.rewrites.get(at) ?? earlier[at] ?? {};
      const withheld = failsClosed && !usual.redacted;
      const entry: Entry = withheld
        ? { blocks: withheldBlocks(message.blocks), redacted: true, withheld }
        : { ...usual, redacted: redacting || usual.redacted };
      entry.batch = batch && at === (batch.lastMessage ?? 0) ? batch : earlier[at]?.batch;
      // An answered text comes back with the service, or one outage could cost the whole history for good.
      if (!withheld || at >= answered) sent.set(at, entry);
      const blocks = (!withheld && batched.get(at)) || entry.blocks;
      if (blocks) message.replace?.(blocks);
    }
    dropVoidThinking(batch, messages);
    record(sent, this.#scope.session || (answer.response.session ?? ""));
  }

  #ask(
    messages: Message[],
    earlier: Page["entries"],
    { model, ...circumstances }: Circumstances,
    can: { canRefuse: boolean },
  ): Promise<Answer> {
    const { platform } = this.#service;
    const work = async (call: Caller): Promise<Answer> => {
      const listed = messages.map((message, at) => toWire(platform, message, earlier[at]));
      const conversation = { ...circumstances, messages: listed, canRetire: true, batch: latestBatch(earlier, messages) };
      const settings = { ...this.#scope.settings, model };
      const response = await call("TransformConversation", { ...this.#scope, ...can, settings, conversation });
      if (response.batch && !fits(response.batch, messages)) throw new ServiceError("error", "the service's batch does not fit");
      const rewrites = new Map<number, Entry>();
      for (const { index = 0, blocks, private: isPrivate } of response.rewrites ?? []) {
        if (blocks && blocks.length !== messages[index]?.blocks.length) {
          throw new ServiceError("error", `the service's rewrite does not fit message ${index}`);
        }
        rewrites.set(index, { blocks: blocks?.map((block) => platform.decode(block)), isPrivate });
      }
      return { response, rewrites };
    };
    return this.#service.attempt<Answer>(work, (error) => ({ response: {}, rewrites: new Map(), error }));
  }

  async #mustWithhold({ error }: Answer): Promise<boolean> {
    return error !== undefined && (this.#scope.settings.redact === true || (await this.#service.failsClosed()));
  }
}

/** The journal's part for a request, as far as it still holds. */
interface OpenPage extends Pick<Page, "record"> {
  earlier: Page["entries"];
  /** How many messages the model has answered. */
  answered: number;
}

function latestBatch(earlier: Page["entries"], messages: Message[]): api.Batch | undefined {
  return earlier.findLast((entry) => entry?.batch && fits(entry.batch, messages))?.batch;
}

function toWire(platform: Platform, message: Message, earlier: Entry | undefined): api.Message {
  const encode = (blocks: string[] = []): api.Bytes[] => blocks.map((block) => platform.encode(block));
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
