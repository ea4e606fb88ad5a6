import { randomUUID } from "node:crypto";
import type { Usage as HostUsage, Model } from "@strands-agents/sdk";
import type { Usage } from "../js/usage.ts";

/** The SDK shows no id of a reply. Each passes the middleware once, so a random one will do. */
export function usageOf(counts: HostUsage, model: Model): Usage {
  const cacheRead = counts.cacheReadInputTokens ?? 0;
  const cacheWrite = counts.cacheWriteInputTokens ?? 0;
  const cached = cacheRead + cacheWrite;
  const input = inputHasCached(counts, cached, model) ? counts.inputTokens - cached : counts.inputTokens;
  return { receipt: randomUUID(), model: model.getConfig()?.modelId, input, cacheRead, cacheWrite, output: counts.outputTokens };
}

/**
 * The OpenAI, Google and Vercel models count cached tokens as input too, and the Bedrock and Anthropic
 * ones do not. Bedrock's total shows that. Anthropic's leaves them out as well, so only its class tells.
 */
function inputHasCached({ inputTokens, outputTokens, totalTokens }: HostUsage, cached: number, model: Model): boolean {
  return inputTokens >= cached && inputTokens + outputTokens + cached !== totalTokens && !isAnthropic(model);
}

/** Importing the class would make Anthropic's package a dependency. */
function isAnthropic(model: object | null): boolean {
  return model !== null && (model.constructor.name === "AnthropicModel" || isAnthropic(Object.getPrototypeOf(model)));
}
