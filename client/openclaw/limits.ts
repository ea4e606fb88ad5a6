// What OpenClaw, or the provider, does to results where no hook shows it.

import type { PruneRule, SizeCap } from "../js/api.ts";
import type { Config, ModelCall } from "./host.ts";

/** The host counts these characters fourfold against its cap, and the rarer ones at most twelvefold. */
const commonWide = /[\u00b7\u3000-\u319f\u4e00-\u9fa5\uac00-\ud7af\uff01-\uff60]/g;
const rareWide =
  /[\u02c7-\u02eb\u1100-\u11ff\u2e80-\u2fff\u31a0-\u4dff\u9fa6-\ua97f\ud7b0-\ud7ff\uf900-\ufaff\ufe10-\ufe4f\uff61-\uffe6\u{16fe0}-\u{1f2ff}\u{20000}-\u{3347f}]/gu;

/** Room for the notices that the host puts into a cut result. */
const noticeChars = 300;

function weigh(text: string): number {
  const count = (pattern: RegExp): number => text.match(pattern)?.join("").length ?? 0;
  return text.length + 3 * count(commonWide) + 11 * count(rareWide);
}

function capFor(windowTokens: number | undefined): number {
  if (!windowTokens) return 16_000;
  return Math.min(windowTokens >= 200_000 ? 64_000 : windowTokens >= 100_000 ? 32_000 : 16_000, Math.floor(windowTokens / 2));
}

/** The host keeps a tail only if it looks important, so just this much of the head is sure. */
function headFor(cap: number): number {
  return Math.max(cap - Math.min(Math.floor(cap * 0.3), 4000) - noticeChars, 0);
}

/** The host's cap on one result, in UTF-16 units of this text. */
export function sizeCap(text: string, windowTokens: number | undefined): SizeCap {
  const cap = capFor(windowTokens);
  const scale = text ? text.length / weigh(text) : 1;
  return { maxChars: Math.floor(cap * scale), headChars: Math.floor(headFor(cap) * scale), tailChars: 0 };
}

/** The part of a stored result that is sure to reach the model. */
export function surePart(blocks: string[], windowTokens: number | undefined): string {
  const text = blocks.join("\n");
  const cap = capFor(windowTokens);
  if (weigh(text) <= cap) return text;
  // Several blocks share the cap in ways that differ by case.
  if (blocks.length > 1) return "";
  let room = headFor(cap);
  const lines = text.split("\n");
  const firstCut = lines.findIndex((line) => {
    room -= weigh(line) + 1;
    return room < 0;
  });
  return lines.slice(0, firstCut).join("\n");
}

const mediaReference = /\[(?:media attached|image:\s*source)[^\]]*\]|media:\/\/inbound\//gi;

/** After three turns the host replaces references to media in the request alone, so no match may include one. */
export function withoutMediaReferences(text: string): string {
  return text.replace(mediaReference, "\u{fffc}");
}

const secondsIn: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };

/** Reads "90", which is minutes, or "1h30m". The host takes five minutes for anything else. */
function ttlSeconds(ttl = ""): number {
  const text = ttl.trim().toLowerCase();
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 60;
  if (!/^(\d+(\.\d+)?(ms|[smhd]))+$/.test(text)) return 300;
  return [...text.matchAll(/([\d.]+)(ms|[smhd])/g)].reduce(
    (sum, [, n, unit = ""]) => sum + Number(n) * (secondsIn[unit] ?? 0),
    0,
  );
}

/** Anthropic clears results itself for an API key. A plugin cannot see which credential a call uses. */
function providerMayClear(config: Config, call: ModelCall): boolean {
  if (call.provider !== undefined && call.provider !== "anthropic") return false;
  const profiles = Object.values(config.auth?.profiles ?? {}).filter(({ provider }) => provider === "anthropic");
  return !profiles.length || profiles.some(({ mode }) => mode === "api_key") || Boolean(process.env.ANTHROPIC_API_KEY);
}

/** Both kinds of pruning begin at 30% of the window. */
export function pruneRule(config: Config, call: ModelCall): PruneRule | undefined {
  const pruning = config.agents?.defaults?.contextPruning;
  if (pruning?.mode !== "cache-ttl") return undefined;
  const fromContextTokens = Math.floor((call.contextTokenBudget ?? 0) * 0.3);
  if (providerMayClear(config, call)) return { fromContextTokens, afterIdle: "0s", keepLastResults: 3 };
  // The host spares the last three assistant messages, which need hold no result.
  return { fromContextTokens, afterIdle: `${Math.floor(ttlSeconds(pruning.ttl))}s`, keepLastResults: 0 };
}
