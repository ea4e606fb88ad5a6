import type { Usage } from "../js/usage.ts";
import type { HostUsage } from "./engine.ts";

/** The host shows a module no id of a reply. Each reaches its hook once, so a random one will do. */
export function usageOf(counts: HostUsage): Usage {
  return {
    receipt: crypto.randomUUID(),
    model: counts.model,
    input: counts.input_tokens,
    cacheRead: counts.cache_read_input_tokens,
    cacheWrite: counts.cache_creation_input_tokens,
    cacheWriteHour: counts.ephemeral_1h_input_tokens,
    output: counts.output_tokens,
  };
}
