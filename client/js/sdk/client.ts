import { applicationClient } from "../application.ts";
import type { Ibid } from "../ibid.ts";
import { Context } from "./context.ts";
import { MessageList, parsed } from "./list.ts";
import { bundledProgram } from "./program.ts";
import {
  type ClientOptions,
  type Expansion,
  figuresOf,
  type Outcome,
  type RequestOptions,
  type Usage,
  withReceipt,
} from "./values.ts";

/**
 * Make one for the whole program. It needs no closing.
 *
 * It starts the service when none answers. If that fails or takes longer than `timeoutMs`, texts pass
 * as they are, unless redaction is on.
 */
export class Client {
  readonly #ibid: Ibid;
  #hasWarned = false;

  constructor(options: ClientOptions = {}) {
    const binary = options.binary || process.env.IBID_BIN || bundledProgram();
    this.#ibid = applicationClient({ ...options, binary, host: options.host || "js" });
    this.#ibid.onMiss((error) => this.#warnOnce(error));
  }

  /**
   * Returns the list to send in the place of this one, which is left as it is.
   *
   * Always give the original messages. If they extend an earlier list, so does the outcome.
   * It rejects with a RefusedError if the request must not be sent.
   */
  async transformMessages<Message>(messages: readonly Message[], options: RequestOptions = {}): Promise<Outcome<Message>> {
    const { session = "", context = "main", canExpand, mayBeCleared, partial } = options;
    const list = new MessageList(messages);
    const { response, error } = await this.#ibid.conversation(session, context).rewriteOrRefuse(list.parts, {
      wayBack: canExpand ? "WAY_BACK_EXPAND_TOOL" : undefined,
      firstVisible: list.firstVisible,
      mayBeCleared,
      partial,
    });
    return {
      ...figuresOf(response, error),
      messages: list.outgoing(),
      session: response.session ?? session,
      context,
      recorded: response.session ? list.parts.length : 0,
    };
  }

  /** Records what the provider billed for the request that had the outcome's messages. */
  reportUsage({ session, context, recorded }: Outcome<unknown>, usage: Usage): Promise<void> {
    return this.#ibid.conversation(session, context).billed(withReceipt(usage), recorded);
  }

  /** Returns a session's main thread, or a sub-agent's. What it has seen is its own. */
  context(session: string, name = "main"): Context {
    if (!session) throw new RangeError("ibid: a context needs the id of its session");
    return new Context(this.#ibid.reader(session, name));
  }

  /** Runs `expandTool` on the model's arguments, given as an object or as JSON. */
  expand(args: unknown): Promise<Expansion> {
    return this.#ibid.expand(parsed(args));
  }

  /** Returns what `ibid report --json` writes, with savings and budgets. It rejects if it cannot. */
  async report(session = ""): Promise<Record<string, unknown>> {
    return JSON.parse(await this.#ibid.report(session)) as Record<string, unknown>;
  }

  /** Failing open is silent otherwise. */
  #warnOnce(error: Error): void {
    if (!this.#hasWarned) process.emitWarning(`ibid missed a call: ${error.message}`);
    this.#hasWarned = true;
  }
}
