import type { Bytes, WireItem } from "./api.ts";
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

/** How much unknown text goes in one request. One host caps a body at 4 MiB. */
const maxCharsPerRequest = 400_000;

/** A live list ready to send. */
export interface Listing {
  items: WireItem[];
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

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  async list(items: Item[]): Promise<Listing> {
    const digests = new Map<string, Bytes>();
    const listed: WireItem[] = [];
    let room = maxCharsPerRequest;
    let complete = true;
    for (const item of items) {
      const digest = this.#digests.get(item.text) ?? (await this.#platform.digest(item.text));
      digests.set(item.text, digest);
      const wire: WireItem = { kind: `ITEM_KIND_${item.kind.toUpperCase()}`, digest, callId: item.callId };
      if (!this.#known?.has(identity(wire))) {
        if (this.#known && room > 0) {
          const args = encodeArguments(this.#platform, item.args);
          room -= item.text.length + (args?.length ?? 0);
          Object.assign(wire, { text: this.#platform.encode(item.text), tool: item.tool, arguments: args });
        } else {
          complete = false;
        }
      }
      listed.push(wire);
    }
    this.#digests = digests;
    const acknowledge = (wanted: number[] = []): void => {
      // The service wants a text for each copy, so a wanted twin makes the text unknown.
      const identities = listed.map(identity);
      this.#known = new Set(identities);
      for (const at of wanted) this.#known.delete(identities[at] ?? "");
    };
    return { items: listed, complete, acknowledge };
  }
}

export function identity(item: WireItem): string {
  return `${item.kind} ${item.digest} ${item.callId ?? ""}`;
}

export function encodeArguments(platform: Platform, args: unknown): Bytes | undefined {
  return args === undefined ? undefined : platform.encode(JSON.stringify(args));
}
