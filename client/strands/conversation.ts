import type { LocalAgent, Message } from "@strands-agents/sdk";
import type { Item } from "../js/history.ts";
import type { Holding } from "../js/reader.ts";
import { itemsOf } from "./messages.ts";
import { restoreOrphans } from "./orphans.ts";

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

  /** Returns the request to send, with the orphans' text put back where that is safe. */
  sending(made: readonly Message[], holding: Holding): readonly Message[] {
    const history = this.#agent.messages;
    const request = restoreOrphans(made, history, holding);
    this.calling = undefined;
    this.#sent = { request: itemsOf(request), history: itemsOf(history) };
    return request;
  }
}
