import type { LocalAgent, Message } from "@strands-agents/sdk";
import type { Item } from "../js/history.ts";
import type { Orphan } from "../js/reader.ts";
import { itemsOf, withoutOrphans } from "./messages.ts";

/**
 * What one agent's model has. That is the history, less what other middleware trims or
 * masks on the way out. Such text must be no source, or restoring it would undo the mask.
 */
export class Conversation {
  /** The message whose calls are running. It joins the history only with their results. */
  calling: Message | undefined;
  readonly #agent: LocalAgent;
  /** The last request, and the history that it was made from. */
  #sent: { request: Item[]; history: Item[] } = { request: [], history: [] };

  constructor(agent: LocalAgent) {
    this.#agent = agent;
  }

  liveItems(): Item[] {
    const { request, history } = this.#sent;
    const now = itemsOf(this.#agent.messages);
    const unchanged = now.length === history.length && now.every(({ text }, at) => text === history[at]?.text);
    const sent = new Set(unchanged ? [] : request.map(({ text }) => text));
    return [...(unchanged ? request : now.filter(({ text }) => sent.has(text))), ...itemsOf(this.calling ? [this.calling] : [])];
  }

  /** Returns the request to send, with the orphans' text put back. */
  sending(request: readonly Message[], orphans: Orphan[]): readonly Message[] {
    const history = this.#agent.messages;
    if (orphans.length) {
      // A result that other middleware changed may refer to a part of itself that is now masked.
      const unaltered = new Set(itemsOf(history).map(({ text }) => text));
      request = request.map((message) => withoutOrphans(message, orphans, (text) => unaltered.has(text)));
      // The history gets the text too: it is then saved, sized by the SDK, and the same in every later request.
      for (const [at, message] of history.entries()) history[at] = withoutOrphans(message, orphans);
    }
    this.calling = undefined;
    this.#sent = { request: itemsOf(request), history: itemsOf(history) };
    return request;
  }
}
