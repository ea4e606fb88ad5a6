// Passes on what the provider billed.

import type { Ibid } from "../js/ibid.ts";
import type { Usage } from "../js/usage.ts";
import type { Context, HostMessage, HostUsage } from "./host.ts";

export class Bills {
  readonly #ibid: Ibid;
  /** Older entries came with a session that was resumed or forked, and are billed already. */
  readonly #since = new Date().toISOString();
  readonly #reported = new Set<string>();

  constructor(ibid: Ibid) {
    this.#ibid = ibid;
  }

  async answered(message: HostMessage, context: Context): Promise<void> {
    if (message.role !== "assistant" || !message.usage) return;
    // Some local servers repeat their ids.
    const receipt = `${message.responseId ?? ""}@${message.timestamp}`;
    await this.#send({ ...countsOf(message.usage), receipt, model: message.responseModel ?? message.model }, context);
    await this.sweep(context);
  }

  /** Finds the calls that are no turn: summaries, and those that keep the cache warm, which raise no event. */
  async sweep(context: Context): Promise<void> {
    for (const { id, timestamp = "", usage, model } of context.sessionManager.getEntries?.() ?? []) {
      const receipt = `${id}@${timestamp}`;
      if (!usage || timestamp < this.#since || this.#reported.has(receipt)) continue;
      this.#reported.add(receipt);
      await this.#send({ ...countsOf(usage), receipt, model: model ?? context.model?.id, aside: true }, context);
    }
  }

  #send(usage: Usage, context: Context): Promise<void> {
    return this.#ibid.reader(context.sessionManager.getSessionId()).billed(usage);
  }
}

/** With every provider, pi's input leaves out the cache, and its output includes thinking. */
function countsOf({ input, cacheRead, cacheWrite, cacheWrite1h, output }: HostUsage): Omit<Usage, "receipt"> {
  return { input, cacheRead, cacheWrite, cacheWriteHour: cacheWrite1h, output };
}
