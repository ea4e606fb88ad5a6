// What the client takes and returns.

import { randomUUID } from "node:crypto";
import type * as api from "../api.ts";
import type { Options } from "../ibid.ts";
import type { Location } from "../node.ts";
import type { Usage as PluginUsage } from "../usage.ts";

export interface ClientOptions extends Location, Partial<Options> {}

/** What ibid needs to know of a request besides its messages. */
export interface RequestOptions {
  /** Without it, the conversation is known by its first messages. */
  session?: string;
  /** Names a sub-agent. */
  context?: string;
  /** The model has `expandTool`. */
  canExpand?: boolean;
  /** The provider may drop old results unseen, so no new marker is written. */
  mayBeCleared?: boolean;
  /** The history is on the provider's server, so these messages are only redacted. */
  partial?: boolean;
}

export interface Limit {
  /** One of "context", "session" and "day". */
  name: string;
  usedTokens: number;
  limitTokens: number;
  /** One of "ok", "warning" and "passed". */
  state: string;
}

/** Counts the text that the service was told of. Limits in money are in `Client.report`. */
export interface Budget {
  /** What the context holds now. */
  fillTokens: number;
  /** What has ever entered the session's contexts. */
  spentTokens: number;
  limits: Limit[];
}

interface Figures {
  /** These two count the texts that were new, without ibid and with it. */
  tokensIn: number;
  tokensOut: number;
  budget: Budget;
  /** Why the service could not be used. */
  error?: Error;
}

/** What became of a whole message list. */
export interface Outcome<Message> extends Figures {
  /** The list to send. Keep your own as the history. */
  messages: Message[];
  session: string;
  context: string;
  /** How many texts the service recorded, for `Client.reportUsage`. */
  recorded: number;
}

/** A tool's output on its way to the model. */
export interface Result {
  tool: string;
  callId?: string;
  args?: unknown;
  /** The text, or the text blocks. Leave images and other blocks out, and deliver them as they are. */
  text: string | string[];
  isError?: boolean;
  /** It came from outside, as a web page does. */
  untrusted?: boolean;
}

/** What to give the model for one result. It is always fit to deliver. */
export interface Reply extends Figures {
  /** The blocks, joined by newlines. */
  text: string;
  /** One for each that went in. */
  blocks: string[];
  isError: boolean;
  /** A secret was hidden, so let no copy of the original reach the model. */
  redacted: boolean;
  /** Redaction is on and the service did not answer, so the text is only a notice. */
  withheld: boolean;
  /** Why nothing was folded, such as "no_repeat". */
  passReason: string;
}

/** The answer about a tool call. An empty one is no objection, and never an approval. */
export interface Verdict {
  /** If set, do not run the call, and give the model this as its result. */
  blockReason?: string;
  /** If set, run it with these. */
  args?: Record<string, unknown>;
}

export interface Expansion {
  /** It is fit for the model, also if it tells of an error. */
  text: string;
  isError: boolean;
}

/** What a provider says that it billed for one request. */
export type Usage = Partial<Omit<PluginUsage, "aside" | "answerCallId">>;

export function withReceipt(usage: Usage): PluginUsage {
  return { ...usage, receipt: usage.receipt || randomUUID() };
}

type Counted = Pick<api.TransformToolResultResponse, "tokensIn" | "tokensOut" | "budget">;

export function figuresOf({ tokensIn = 0, tokensOut = 0, budget = {} }: Counted, error: Error | undefined): Figures {
  const fillTokens = Number(budget.fillTokens ?? 0);
  const spentTokens = Number(budget.spentTokens ?? 0);
  return { tokensIn, tokensOut, budget: { fillTokens, spentTokens, limits: (budget.limits ?? []).map(limitOf) }, error };
}

function limitOf({ name = "", usedTokens, limitTokens, state }: api.Limit): Limit {
  const word = String(state ?? "").replace("LIMIT_STATE_", "");
  return { name, usedTokens: Number(usedTokens ?? 0), limitTokens: Number(limitTokens ?? 0), state: word.toLowerCase() };
}
