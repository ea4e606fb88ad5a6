import type { LocalAgent, ToolResultBlock } from "@strands-agents/sdk";
import type { SizeCap } from "../js/api.ts";

/**
 * The SDK keeps these private. Should they change, only the predicted cut and so the
 * counted saving are off: the live list still shows what the model has.
 */
interface Strategy {
  name?: string;
  _target?: unknown;
  _threshold?: number;
  _utilizationThreshold?: number;
  _preserveRecent?: number;
  _includeFilter?: Set<string>;
  _excludeFilter?: Set<string>;
  _truncateConfig?: { previewTokens?: number; preview?: "head" | "tail" | "headTail" };
}

const headShares = { head: 1, tail: 0, headTail: 0.6 };

function cutsOnArrival(strategy: Strategy, tool: string, failed: boolean): boolean {
  if (strategy.name !== "offload:truncate" || strategy._utilizationThreshold !== undefined || strategy._preserveRecent)
    return false;
  if (strategy._excludeFilter) return !strategy._excludeFilter.has(tool);
  const targets: unknown[] = [undefined, "*", failed ? "toolResultErrors" : "toolResults"];
  return strategy._includeFilter?.has(tool) ?? targets.includes(strategy._target);
}

/** How the agent's context manager will cut this result, after every hook. */
export function sizeCapOf(agent: LocalAgent, tool: string, result: ToolResultBlock): SizeCap | undefined {
  const strategies = (agent.contextManager as { _strategies?: Strategy[] } | undefined)?._strategies;
  const strategy = strategies?.find((found) => cutsOnArrival(found, tool, result.status === "error"));
  if (!strategy || tool === "retrieve_context") return undefined;
  const { previewTokens = 1000, preview = "headTail" } = strategy._truncateConfig ?? {};
  // The SDK reckons a token as four characters of text, or two of JSON.
  const charsPerToken = result.content.some((block) => block.type === "jsonBlock") ? 2 : 4;
  const previewChars = Math.floor(previewTokens * 4);
  const headChars = Math.floor(previewChars * headShares[preview]);
  const maxChars = Math.max(Math.floor((strategy._threshold ?? 0) * charsPerToken), previewChars);
  return { maxChars, headChars, tailChars: previewChars - headChars };
}
