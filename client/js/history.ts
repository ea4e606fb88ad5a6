import type { Bytes, ItemKind, Item as WireItem } from "./api.ts";
import type { Platform } from "./platform.ts";

/** One text as the model has it. */
export interface Item {
  kind: "result" | "tool_input" | "user_message" | "assistant_message";
  /** A result's text blocks joined by newlines, a tool input as JSON, or a message. */
  text: string;
  callId?: string;
  tool?: string;
  /** For a result, its call's arguments. */
  args?: unknown;
}

const kinds: Record<Item["kind"], ItemKind> = {
  result: "ITEM_KIND_RESULT",
  tool_input: "ITEM_KIND_TOOL_INPUT",
  user_message: "ITEM_KIND_USER_MESSAGE",
  assistant_message: "ITEM_KIND_ASSISTANT_MESSAGE",
};

/** How much unknown text goes in one request. One host caps a body at 4 MiB. */
const maxCharsPerRequest = 400_000;
/** After a timeout, a text over this size is not sent, and a request holds about this much. */
const largeChars = 64_000;
/** About a million tokens. A longer text is never sent. */
const maxItemChars = 4_000_000;

/** A live list ready to send. */
export interface Listing {
  items: WireItem[];
  /** The item that each of those stands for. */
  sources: Item[];
  /** No unknown text was left for a later request. */
  complete: boolean;
  /** Notes which texts the service now knows, given those that it still wants. */
  acknowledge(wanted?: number[]): void;
}

/** Turns a host's messages into live lists, sending each text only once. */
export class History {
  readonly #platform: Platform;
  #digests = new Map<string, Bytes>();
  /** Undefined until the service has answered: after a resume it may know every text. */
  #known: Set<string> | undefined;
  /** The digests of large texts that may have caused a timeout. Sent again, they would cause the next. */
  readonly #suspects = new Set<Bytes>();
  /** Items whose text the service lacks and will not get. They are not listed, which only costs a source. */
  readonly #leftOut = new Set<string>();
  #room = maxCharsPerRequest;

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  async list(items: Item[]): Promise<Listing> {
    const digests = new Map<string, Bytes>();
    const listed: WireItem[] = [];
    const sources: Item[] = [];
    const tooLarge = new Set<string>();
    let room = this.#room;
    let complete = true;
    for (const item of items) {
      const digest = await this.#digestOf(item.text);
      digests.set(item.text, digest);
      const wire: WireItem = { kind: kinds[item.kind], digest, callId: item.callId };
      if (this.#leftOut.has(identity(wire))) continue;
      if (!this.#known?.has(identity(wire))) {
        if (this.#suspects.has(digest) || charsOf(item) > maxItemChars) {
          // The service may know it by its digest.
          tooLarge.add(identity(wire));
        } else if (this.#known && room > 0) {
          const args = encodeArguments(this.#platform, item.args);
          room -= item.text.length + (args?.length ?? 0);
          Object.assign(wire, { text: this.#platform.encode(item.text), tool: item.tool, arguments: args });
        } else {
          complete = false;
        }
      }
      listed.push(wire);
      sources.push(item);
    }
    this.#digests = digests;
    const acknowledge = (wanted: number[] = []): void => {
      // The service wants a text for each copy, so a wanted twin makes the text unknown.
      const identities = listed.map(identity);
      this.#known = new Set(identities);
      for (const unknown of wanted.map((at) => identities[at] ?? "")) {
        this.#known.delete(unknown);
        if (tooLarge.has(unknown)) this.#leftOut.add(unknown);
      }
      if (wanted.length === 0) this.#room = maxCharsPerRequest;
    };
    return { items: listed, sources, complete, acknowledge };
  }

  /** Notes that a request about these items ran out of time, so that the next one is smaller. */
  async timedOut(items: Item[]): Promise<void> {
    this.#room = largeChars;
    for (const item of items) {
      if (charsOf(item) > largeChars) this.#suspects.add(await this.#digestOf(item.text));
    }
  }

  async #digestOf(text: string): Promise<Bytes> {
    return this.#digests.get(text) ?? (await this.#platform.digest(text));
  }
}

/** How much must be sent for the service to know an item. */
export function charsOf({ text, args }: Item): number {
  return text.length + (JSON.stringify(args)?.length ?? 0);
}

export function identity(item: WireItem): string {
  return `${item.kind} ${item.digest} ${item.callId ?? ""}`;
}

export function encodeArguments(platform: Platform, args: unknown): Bytes | undefined {
  return args === undefined ? undefined : platform.encode(JSON.stringify(args));
}
