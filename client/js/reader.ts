import type * as api from "./api.ts";
import { textsOf } from "./batch.ts";
import { issuedChars, placeholderNotice, placeholderOpening, withheldBlock, withheldNotice } from "./constants.ts";
import { encodeArguments, History, type Item, identity } from "./history.ts";
import { ServiceError } from "./platform.ts";
import type { Caller, Service } from "./service.ts";
import { encodeUsage, type Usage } from "./usage.ts";

export interface ToolCall {
  tool: string;
  callId?: string;
  args?: unknown;
}

export interface ToolResult extends ToolCall {
  /** The text blocks. Leave images and other blocks out, and deliver them as they are. */
  blocks: string[];
  isError?: boolean;
  runId?: string;
  /** The host knows that it came from outside. The service also tells by the tool's name. */
  untrusted?: boolean;
  sizeCap?: api.SizeCap;
  /** The host will ignore the reply, or another plugin's may win. */
  cannotReplace?: boolean;
  /** The host reads the stored result back, so it may be redacted but not folded. */
  readBack?: boolean;
}

/** One without blocks leaves the result as it was. */
export interface Reply {
  /** One for each that went in. */
  blocks?: string[];
  isError?: boolean;
  /** Drop any other copy of the result that the host keeps, since it holds a secret. */
  dropCopies?: boolean;
  /** The service's answer, or else why there is none. */
  response?: api.TransformToolResultResponse;
  error?: Error;
}

/** An empty verdict is no objection, and never an approval. */
export interface CallVerdict {
  blockReason?: string;
  args?: Record<string, unknown>;
  tool?: string;
}

/** An empty verdict sends the prompt as it is. */
export interface PromptVerdict {
  blockReason?: string;
  text?: string;
}

/** A marker whose source has gone. Its text belongs in its place. */
export interface Orphan {
  marker: string;
  text: string;
  /** These are absent if the service did not answer. */
  id?: string;
  untrusted?: boolean;
}

/** A context's orphans. If the service did not answer, they are a guess from the markers that this process knows. */
export interface Holding {
  orphans: Orphan[];
  answered: boolean;
}

/** Old results that give way to markers from now on. */
export interface Retirement {
  /** The text that takes the place of all of an item's. Some get the text of their orphans back. */
  texts: Map<Item, string>;
  /** The model's thinking since the first of those items must be left out too. */
  voidsThinking: boolean;
}

/** Gives what the context holds right now, oldest first. It must hold nothing that the model lacks. */
export type LiveItems = () => Item[] | Promise<Item[]>;

/** One context: a session's main thread, or a sub-agent. No method rejects. */
export class Reader {
  /** The plugin may add the host's project, window and prune rule. */
  readonly settings: api.Settings;
  /** The context's size as the host measured it, for the prune rule. */
  contextTokens: number | undefined;
  readonly #service: Service;
  readonly #names: { session: string; context: string };
  readonly #history: History;
  #turn: Promise<unknown> = Promise.resolve();
  /** The markers that this process handed out, for when the service cannot name the orphans. */
  #issued: Orphan[] = [];
  /** Undefined until the service has said. */
  #retiring: boolean | undefined;
  #lastReport: { identities: string[]; orphans: Orphan[] } | undefined;

  constructor(service: Service, settings: api.Settings, session: string, context: string) {
    this.settings = { ...settings };
    this.#service = service;
    this.#names = { session, context };
    this.#history = new History(service.platform);
  }

  /** Replaces what the model already has. */
  transform(result: ToolResult, live: LiveItems): Promise<Reply> {
    const { platform } = this.#service;
    let items: Item[] = [];
    const work = async (call: Caller): Promise<Reply> => {
      items = await live();
      let listing = await this.#history.list(items);
      if (!listing.complete) {
        await this.#report(call, items);
        listing = await this.#history.list(items);
      }
      const { blocks, args, readBack, ...rest } = result;
      const response = await call("TransformToolResult", {
        ...this.#scope(),
        ...rest,
        arguments: encodeArguments(platform, args),
        content: blocks.map((text) => ({ text: platform.encode(text) })),
        evidence: this.#evidence(listing.items),
      });
      listing.acknowledge(response.wanted);
      if (response.content && response.content.length !== blocks.length) {
        throw new ServiceError("error", `the service answered ${blocks.length} blocks with ${response.content.length}`);
      }
      const references = (response.references ?? []).map((reference) => this.#decode(reference));
      this.#issued.push(...references);
      const texts = response.content?.map((block) => platform.decode(block.text ?? ""));
      return {
        blocks: readBack ? texts?.map((text) => restore(text, references)) : texts,
        isError: response.isError,
        dropCopies: response.redacted && !response.keepOriginal,
        response,
      };
    };
    return this.#inTurn(work, async (error) => {
      // The result goes to the model as it is, and is then in the next list.
      if (isTimeout(error)) await this.#history.timedOut([...items, { kind: "result", text: result.blocks.join("\n") }]);
      return (await this.#failsClosed()) ? { blocks: withheldBlocks(result.blocks), dropCopies: true, error } : { error };
    });
  }

  /** Says what the context holds, and returns its orphans. Without an answer, any marker may be one. */
  async holds(items: Item[]): Promise<Orphan[]> {
    return (await this.holding(items)).orphans;
  }

  /** Is like `holds`, and also says whether the service answered. */
  holding(items: Item[]): Promise<Holding> {
    const identities = async (): Promise<string[]> => (await this.#history.list(items)).items.map(identity);
    const work = async (call: Caller): Promise<Holding> => {
      const response = await this.#report(call, items);
      this.#retiring = response.retiring === true;
      const orphans = (response.orphans ?? []).map((orphan) => ({ ...orphan, ...this.#decode(orphan) }));
      this.#lastReport = { identities: await identities(), orphans };
      return { orphans, answered: true };
    };
    return this.#inTurn(work, async (error) => {
      this.#retiring = false;
      if (isTimeout(error)) await this.#history.timedOut(items);
      const now = await identities();
      const nothingLost = this.#lastReport?.identities.every((known, at) => known === now[at]);
      // A marker since the last report may have had its own result cut by the host.
      const since = nothingLost ? items.slice(this.#lastReport?.identities.length) : items;
      const doubtful = this.#issued.filter(({ marker }) => since.some((item) => item.text.includes(marker)));
      return { orphans: [...(this.#lastReport?.orphans ?? []), ...doubtful], answered: false };
    });
  }

  /** False once it is known that `retire` would do nothing. */
  get mayRetire(): boolean {
    return this.#retiring !== false;
  }

  /**
   * Asks whether old results go in a request that holds these items, and is about to leave. Call `holds` first.
   * The model must have the expand tool, and the caller must send and list the new texts for good.
   */
  async retire(items: Item[], model?: string): Promise<Retirement | undefined> {
    if (!this.mayRetire) return undefined;
    const work = async (call: Caller): Promise<Retirement | undefined> => {
      if (!this.#retiring) return undefined;
      const listing = await this.#history.list(items);
      const request = { ...this.#scope(), settings: { ...this.settings, model }, evidence: this.#evidence(listing.items) };
      const { batch, wanted } = await call("ReportContext", { ...request, canRetire: true });
      listing.acknowledge(wanted);
      const blocks = textsOf(batch, this.#service.platform);
      const texts = new Map(listing.sources.flatMap((item, at) => blocks.get(at)?.map((text) => [item, text] as const) ?? []));
      return batch && { texts, voidsThinking: Boolean(batch.withoutThinking?.length) };
    };
    return this.#inTurn(work, async () => undefined);
  }

  /** Records what a request was billed. For a turn, the service must have been told what the request held. */
  async billed(given: Usage): Promise<void> {
    const usage = encodeUsage(given);
    if (!usage) return;
    const work = (call: Caller) => call("ReportContext", { ...this.#scope(), usage });
    // A report that is lost costs only a figure.
    await this.#inTurn<unknown>(work, async () => undefined);
  }

  /** Asks whether a tool call may run, and how. `can` is what the host lets a plugin do. */
  check({ args, ...rest }: ToolCall, can: { canRewrite?: boolean; canSwapTool?: boolean }): Promise<CallVerdict> {
    const { platform } = this.#service;
    const work = async (call: Caller): Promise<CallVerdict> => {
      const response = await call("CheckToolCall", {
        ...this.#scope(),
        ...rest,
        ...can,
        arguments: encodeArguments(platform, args),
      });
      const rewritten = response.arguments
        ? (JSON.parse(platform.decode(response.arguments)) as Record<string, unknown>)
        : undefined;
      return { blockReason: response.blockReason, tool: response.tool, args: rewritten };
    };
    return this.#service.attempt(work, async () =>
      (await this.#failsClosed()) && JSON.stringify(args ?? "").includes(placeholderOpening)
        ? { blockReason: placeholderNotice }
        : {},
    );
  }

  /** Applies the user's rules to a prompt. */
  prompt(text: string, can: { canRewrite?: boolean; earlier?: boolean }): Promise<PromptVerdict> {
    const { platform } = this.#service;
    return this.#service.attempt<PromptVerdict>(
      async (call) => {
        const response = await call("TransformPrompt", { ...this.#scope(), ...can, text: platform.encode(text) });
        return {
          blockReason: response.blockReason,
          text: response.text === undefined ? undefined : platform.decode(response.text),
        };
      },
      async () => ((await this.#failsClosed()) ? { blockReason: withheldNotice } : {}),
    );
  }

  async #report(call: Caller, items: Item[]): Promise<api.ReportContextResponse> {
    for (;;) {
      const listing = await this.#history.list(items);
      const response = await call("ReportContext", { ...this.#scope(), evidence: this.#evidence(listing.items) });
      listing.acknowledge(response.wanted);
      if (!response.wanted?.length) return response;
    }
  }

  /** One request at a time, so that an older list never overtakes a newer one. */
  #inTurn<T>(work: (call: Caller) => Promise<T>, fallback: (error: Error) => Promise<T>): Promise<T> {
    const earlier = this.#turn;
    const outcome = this.#service.attempt((call) => earlier.then(() => work(call)), fallback);
    this.#turn = Promise.allSettled([earlier, outcome]).then(() => this.#forgetOldMarkers());
    return outcome;
  }

  #forgetOldMarkers(): void {
    let room = issuedChars;
    const tooOld = this.#issued.findLastIndex(({ text }) => {
      room -= text.length;
      return room < 0;
    });
    this.#issued.splice(0, tooOld + 1);
  }

  #evidence(items: api.Item[]): api.Evidence {
    return { live: { items }, contextTokens: this.contextTokens };
  }

  #scope(): Pick<api.ReportContextRequest, "session" | "context" | "settings"> {
    return { ...this.#names, settings: this.settings };
  }

  #decode(reference: api.Reference | api.Orphan): Orphan {
    const { platform } = this.#service;
    return { marker: platform.decode(reference.marker ?? ""), text: platform.decode(reference.text ?? "") };
  }

  async #failsClosed(): Promise<boolean> {
    return this.settings.redact === true || (await this.#service.failsClosed());
  }
}

function isTimeout(error: Error): boolean {
  return error instanceof ServiceError && error.reason === "timeout";
}

/** What stands for each of these blocks if they cannot be redacted. */
export function withheldBlocks(blocks: string[]): string[] {
  return blocks.map((_, at) => (at ? withheldBlock : withheldNotice));
}

/** Puts each orphan's text in the place of its marker. */
export function restore(text: string, orphans: Orphan[]): string {
  return orphans.reduce((restored, orphan) => restored.replaceAll(orphan.marker, () => orphan.text), text);
}
