import { randomUUID } from "node:crypto";
import type { Usage } from "../js/usage.ts";
import type { Message } from "./host.ts";

/** With every provider, the host's input leaves out the cache, and its output includes thinking. */
export function usageOf({ usage = {}, responseId, timestamp, responseModel, model }: Message): Usage {
  return {
    // The host may store a message again, and some local servers repeat their ids.
    receipt: timestamp ? `${responseId ?? ""}@${timestamp}` : randomUUID(),
    model: responseModel ?? model,
    input: usage.input,
    cacheRead: usage.cacheRead,
    cacheWrite: usage.cacheWrite,
    cacheWriteHour: usage.cacheWrite1h,
    output: usage.output,
  };
}
