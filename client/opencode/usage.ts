// Passes on what the provider billed.

import type { Ibid } from "../js/ibid.ts";
import type { HostEvent, Info, Part } from "./host.ts";

export class Bills {
  readonly #ibid: Ibid;
  /** The answers that the model is writing, by id. A fork announces its copies too, but as finished. */
  readonly #running = new Map<string | undefined, Info>();
  /** The last report that is under way in each session. */
  readonly #sending = new Map<string, Promise<void>>();

  constructor(ibid: Ibid) {
    this.#ibid = ibid;
  }

  note({ type, properties }: HostEvent): void {
    if (type === "message.updated" && properties.info?.role === "assistant") this.#noteAnswer(properties.info);
    if (type === "message.part.updated" && properties.part?.type === "step-finish") this.#send(properties.part);
  }

  /** The host does not wait for an event's hook. So a session's next request must, and the host's exit for all. */
  async sent(session?: string): Promise<void> {
    await Promise.all(session === undefined ? this.#sending.values() : [this.#sending.get(session)]);
  }

  #noteAnswer(info: Info): void {
    if (info.time?.completed) this.#running.delete(info.id);
    else if (!info.finish) this.#running.set(info.id, info);
  }

  #send({ id, messageID, tokens }: Part): void {
    const answer = this.#running.get(messageID);
    if (!answer || !tokens || !id) return;
    const session = answer.sessionID;
    // With every provider, the host's input leaves out the cache, and its output leaves out thinking.
    const report = this.#ibid.reader(session).billed({
      receipt: id,
      model: answer.modelID,
      input: tokens.input,
      cacheRead: tokens.cache.read,
      cacheWrite: tokens.cache.write,
      output: tokens.output + tokens.reasoning,
      aside: answer.summary === true,
    });
    this.#sending.set(session, report);
    void report.then(() => this.#sending.get(session) === report && this.#sending.delete(session));
  }
}
