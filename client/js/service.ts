import type { Responses, Told } from "./api.ts";
import { type Platform, ServiceError } from "./platform.ts";

/** A service that cannot start must not cost a process on every call. */
const restartAfterMs = 1000;
const longestTimerMs = 2 ** 31 - 1;
const tellsOfRedaction: (keyof Responses)[] = [
  "TransformToolResult",
  "TransformConversation",
  "ReportContext",
  "TransformPrompt",
];

/** Calls the API within one deadline, however many requests that takes. */
export type Caller = <M extends keyof Responses>(method: M, request: object) => Promise<Responses[M]>;

/** The connection to the service: deadlines, starting it, and counting misses. */
export class Service {
  readonly platform: Platform;
  readonly #host: string;
  readonly #timeoutMs: number;
  #starting: Promise<void> | undefined;
  #mayStartAt = 0;
  /** After a timeout, calls fail at once for a while, so a hung service is not waited for at every hook. */
  #mayCallAt = 0;
  /** What the service last said of its config, in case the disk could not keep it. */
  #redacting = false;

  constructor(platform: Platform, host: string, timeoutMs: number) {
    this.platform = platform;
    this.#host = host;
    this.#timeoutMs = timeoutMs;
  }

  /** Runs work under one deadline. It never rejects: on any error it counts a miss and returns the fallback. */
  async attempt<T>(work: (call: Caller) => Promise<T>, fallback: (error: Error) => T | Promise<T>): Promise<T> {
    const deadline = Date.now() + this.#timeoutMs;
    const hung = Date.now() < this.#mayCallAt;
    try {
      if (hung) throw new ServiceError("timeout", "the service did not answer in time");
      return await work((method, request) => this.#call(method, request, deadline));
    } catch (error) {
      const cause = error instanceof ServiceError ? error.reason : "error";
      if (cause === "timeout" && !hung) this.#mayCallAt = Date.now() + this.#timeoutMs;
      if (!(error instanceof Refusal && error.isAnswer)) await this.platform.noteMiss(this.#host, cause);
      return fallback(error instanceof Error ? error : new Error(String(error)));
    }
  }

  /** Whether redaction is on, as far as can be told without the service. */
  async failsClosed(): Promise<boolean> {
    return this.#redacting || (await this.platform.failsClosed());
  }

  async #call<M extends keyof Responses>(method: M, request: object, deadline: number): Promise<Responses[M]> {
    const body = JSON.stringify(request, wellFormed);
    const service = method === "TransformConversation" ? "ConversationService" : "IbidService";
    const post = () => this.platform.post(`/ibid.v1.${service}/${method}`, body, timeLeft(deadline));
    // Every request may be repeated: evidence is idempotent, and a transform is a retry.
    const response = await post().catch(async (error: unknown) => {
      if (!(error instanceof ServiceError && error.reason === "unavailable")) throw error;
      await this.#start(deadline, error);
      return post();
    });
    const answer: unknown = JSON.parse(response.body);
    if (response.status !== 200) {
      const isAnswer = method === "Expand" && [400, 404].includes(response.status);
      throw new Refusal((answer as { message?: string }).message ?? response.body, isAnswer);
    }
    if (tellsOfRedaction.includes(method)) {
      this.#redacting = (answer as Told).redacting === true;
      await this.platform.noteRedacting(this.#redacting);
    }
    return answer as Responses[M];
  }

  #start(deadline: number, cause: ServiceError): Promise<void> {
    if (Date.now() < this.#mayStartAt) throw cause;
    this.#starting ??= this.platform
      .start(timeLeft(deadline))
      .catch((error: unknown) => {
        this.#mayStartAt = Date.now() + restartAfterMs;
        throw error;
      })
      .finally(() => {
        this.#starting = undefined;
      });
    return this.#starting;
  }
}

/** The service answered with an error. */
export class Refusal extends Error {
  /** The request itself was wrong, as with an unknown id, so nothing was missed. */
  readonly isAnswer: boolean;

  constructor(message: string, isAnswer: boolean) {
    super(message);
    this.isAnswer = isAnswer;
  }
}

function timeLeft(deadline: number): number {
  const left = deadline - Date.now();
  if (left <= 0) throw new ServiceError("timeout", "the service did not answer in time");
  return Math.min(Math.ceil(left), longestTimerMs);
}

/** Protobuf refuses a name with half a surrogate pair. Spelling it out keeps different names different. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, (half) => `\\u${half.charCodeAt(0).toString(16)}`) : value;
}
