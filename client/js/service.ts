import { type Methods, methods } from "./api.ts";
import { restartAfterMs } from "./constants.ts";
import { type Answer, type Platform, ServiceError } from "./platform.ts";

const longestTimerMs = 2 ** 31 - 1;

/** Calls the API within one deadline, however many requests that takes. */
export type Caller = <M extends keyof Methods>(method: M, request: Methods[M]["request"]) => Promise<Methods[M]["response"]>;

/** The connection to the service: deadlines, starting it, and counting misses. */
export class Service {
  readonly platform: Platform;
  readonly #host: string;
  readonly #timeoutMs: number;
  #starting: Promise<void> | undefined;
  #mayStartAt = 0;
  #replacing: Promise<void> | undefined;
  /** After a timeout, calls fail at once for a while, so a hung service is not waited for at every hook. */
  #mayCallAt = 0;
  /** What the service last said of its config, in case the disk could not keep it. */
  #redacting = false;
  /** Is told of each call that got no answer. */
  onMiss: ((error: Error) => void) | undefined;

  constructor(platform: Platform, host: string, timeoutMs: number) {
    this.platform = platform;
    // It becomes part of a file's name.
    this.#host = host.replace(/[^\w-]/g, "_");
    this.#timeoutMs = timeoutMs;
  }

  /** Runs work under one deadline. It never rejects: on any error it counts a miss and returns the fallback. */
  async attempt<T>(work: (call: Caller) => Promise<T>, fallback: (error: Error) => T | Promise<T>): Promise<T> {
    const deadline = Date.now() + this.#timeoutMs;
    const hung = Date.now() < this.#mayCallAt;
    try {
      if (hung) throw new ServiceError("timeout", "the service did not answer in time");
      return await work((method, request) => this.call(method, request, deadline));
    } catch (error) {
      const cause = error instanceof ServiceError ? error.reason : "error";
      if (cause === "timeout" && !hung) this.#mayCallAt = Date.now() + this.#timeoutMs;
      const failure = error instanceof Error ? error : new Error(String(error));
      if (!(error instanceof Refusal && error.isAnswer)) {
        await this.platform.noteMiss(this.#host, cause);
        this.onMiss?.(failure);
      }
      return fallback(failure);
    }
  }

  /** Whether redaction is on, as far as can be told without the service. */
  async failsClosed(): Promise<boolean> {
    return this.#redacting || (await this.platform.failsClosed());
  }

  /** Unlike `attempt`, this rejects. */
  async call<M extends keyof Methods>(
    method: M,
    request: Methods[M]["request"],
    deadline: number,
  ): Promise<Methods[M]["response"]> {
    const { path, tellsOfRedaction } = methods[method];
    const { status, body } = await this.#post(path, JSON.stringify(request, wellFormed), deadline);
    if (status !== 200) {
      const isAnswer = method === "Expand" && [400, 404].includes(status);
      throw new Refusal(messageIn(body) ?? `the service answered ${status}`, isAnswer);
    }
    const answer: unknown = JSON.parse(body);
    if (tellsOfRedaction) {
      this.#redacting = (answer as { redacting?: boolean }).redacting === true;
      await this.platform.noteRedacting(this.#redacting);
    }
    return answer as Methods[M]["response"];
  }

  /** Every request may be repeated: evidence is idempotent, and a transform is a retry. */
  async #post(path: string, body: string, deadline: number): Promise<Answer> {
    const post = () => this.platform.post(path, body, timeLeft(deadline));
    const answer = await post().catch(async (error: unknown) => {
      if (!(error instanceof ServiceError && error.reason === "unavailable")) throw error;
      await this.#start(deadline, error);
      return post();
    });
    // What kept it from starting is over.
    this.#mayStartAt = 0;
    const lacksMethod = answer.status === 501 || (answer.status === 404 && messageIn(answer.body) === undefined);
    if (!lacksMethod) return answer;
    // Other sessions use that service, so it is replaced once at most.
    this.#replacing ??= this.platform.start(timeLeft(deadline), ["--replace"]).catch(() => undefined);
    await this.#replacing;
    return post();
  }

  #start(deadline: number, cause: ServiceError): Promise<void> {
    if (Date.now() < this.#mayStartAt) throw cause;
    this.#starting ??= this.platform
      .start(timeLeft(deadline), [])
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

/** An answer to an unknown path, or one from a balancer, is not JSON. */
function messageIn(body: string): string | undefined {
  try {
    return (JSON.parse(body) as { message?: string }).message;
  } catch {
    return undefined;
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
