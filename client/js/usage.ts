import type { Usage as WireUsage } from "./api.ts";

/** What a provider says that it billed for one request. */
export interface Usage {
  /** Makes a usage that is reported twice count once. */
  receipt: string;
  model?: string;
  /** Leaves out what was read from the cache or written to it. */
  input?: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The part of cacheWrite that is kept for an hour. */
  cacheWriteHour?: number;
  /** Includes thinking. */
  output?: number;
  /** The request was no turn of the context, as one for a title or a summary is not. */
  aside?: boolean;
  /** The first call in the answer, if its result may be listed already. */
  answerCallId?: string;
}

/** Returns nothing for a request that failed before it was billed. */
export function encodeUsage(usage: Usage): WireUsage | undefined {
  const prompt = {
    inputTokens: count(usage.input),
    cacheReadTokens: count(usage.cacheRead),
    cacheWriteTokens: count(usage.cacheWrite),
  };
  if (!Object.values(prompt).some(Boolean)) return undefined;
  return {
    ...prompt,
    cacheWriteHourTokens: count(usage.cacheWriteHour),
    outputTokens: count(usage.output),
    receipt: usage.receipt,
    model: usage.model,
    inContext: !usage.aside,
    answerCallId: usage.answerCallId,
  };
}

/** Brings a value into the range of a protobuf field. */
export function count(value: unknown): number {
  return Math.min(Math.max(Math.trunc(Number(value)) || 0, 0), 2 ** 32 - 1);
}
