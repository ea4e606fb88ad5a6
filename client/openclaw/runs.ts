// What the model has during a run. The host shows its history once, as the run starts,
// and then each message as it is stored: masked, capped, and past every other plugin.

import type { Item } from "../js/history.ts";
import { type Block, type Message, type ModelCall, type Scope, textsOf } from "./host.ts";
import { surePart, withoutMediaReferences } from "./limits.ts";

/** Runs that never report their end must not pile up. */
const maxRuns = 256;

export interface Run {
  scope: Scope;
  messages: Message[];
  /** Stored under this session's key, but maybe by another writer. */
  unclaimed: Message[];
  /** Calls whose result has passed through this run, and is not stored yet. */
  awaited: Set<string>;
  hadResult?: boolean;
  call: ModelCall;
  /** The last report of usage, which the host does not wait for. */
  billing?: Promise<void>;
}

// The host may load this module several times, and take hooks from different copies.
const shared = globalThis as Record<symbol, Map<string, Run> | undefined>;
const slot = Symbol.for("ibid.openclaw.runs.v1");
const runs = shared[slot] ?? new Map<string, Run>();
shared[slot] = runs;

export function runsOf({ sessionId, sessionKey }: Scope): Run[] {
  return [...runs.values()].filter(
    ({ scope }) => (sessionKey && scope.sessionKey === sessionKey) || (sessionId && scope.sessionId === sessionId),
  );
}

function callsIn(message: Message): Block[] {
  return Array.isArray(message.content) ? message.content.filter((block) => block.type === "toolCall") : [];
}

export function startRun(scope: Scope, history: Message[], prompt: string): void {
  if (!scope.runId) return;
  // Stored messages name only their session, so with two runs in one they could be either's.
  for (const other of runsOf(scope)) endRun(other.scope);
  const messages = [...history, { role: "user", content: prompt }];
  runs.set(scope.runId, { scope, messages, unclaimed: [], awaited: new Set(), call: {} });
  for (const oldest of runs.keys()) {
    if (runs.size <= maxRuns) break;
    runs.delete(oldest);
  }
}

export function endRun({ runId = "" }: Scope): void {
  runs.delete(runId);
}

export function findRun({ runId = "", sessionId }: Scope): Run | undefined {
  const run = runs.get(runId);
  return run?.scope.sessionId === sessionId ? run : undefined;
}

/** The host does not say what survives a compaction. The next run shows it. */
export function loseHistory(scope: Scope): void {
  for (const run of runsOf(scope)) {
    run.messages = [];
    run.unclaimed = [];
    run.awaited.clear();
  }
}

export function noteStored(scope: Scope, message: Message): void {
  for (const run of runsOf(scope)) {
    // A copy, since other plugins may change the message in place for the transcript alone.
    if (callsIn(message).length) run.unclaimed = [...run.unclaimed.slice(-8), structuredClone(message)];
    else if (run.awaited.delete(message.toolCallId ?? "")) {
      const content = textsOf(message.content).map((text) => ({ type: "text", text }));
      run.messages.push({ role: message.role, toolCallId: message.toolCallId, content });
    }
  }
}

/** A result proves that the message with its call belongs to this run. */
export function noteResult(run: Run, callId: string): void {
  const at = run.unclaimed.findLastIndex((message) => callsIn(message).some(({ id }) => id === callId));
  if (at >= 0) run.messages.push(...run.unclaimed.splice(at, 1));
  run.awaited.add(callId);
  run.hadResult = true;
}

/** A later run may show an id without its punctuation, and shortened. */
export function plainId(callId = ""): string {
  return callId.replace(/[^A-Za-z0-9]/g, "").slice(0, 40);
}

export function liveItems(run: Run): Item[] {
  const items: Item[] = [];
  const calls = new Map<string | undefined, Block>();
  for (const message of run.messages) {
    // The host sends no failed answer again, nor a result without its call.
    if (message.excludeFromContext || message.stopReason === "error" || message.stopReason === "aborted") continue;
    const texts = textsOf(message.content);
    const call = calls.get(message.toolCallId);
    if (message.role === "toolResult" && call) {
      const text = withoutMediaReferences(surePart(texts, run.call.contextTokenBudget));
      items.push({ kind: "result", text, callId: plainId(call.id), tool: call.name, args: call.arguments });
    } else if ((message.role === "user" || message.role === "assistant") && texts.length) {
      items.push({ kind: `${message.role}_message`, text: withoutMediaReferences(texts.join("\n")) });
    }
    for (const made of callsIn(message)) {
      calls.set(made.id, made);
      items.push({ kind: "tool_input", text: JSON.stringify(made.arguments ?? {}), callId: plainId(made.id), tool: made.name });
    }
  }
  return items;
}

/** The larger of the two sizes that pruning goes by: the provider's count, and a quarter of the characters. */
export function contextTokens(messages: Message[], items: Item[]): number {
  const usage = messages.findLast((message) => message.usage)?.usage ?? {};
  const counted = (usage.input ?? 0) + (usage.output ?? 0) + (usage.cacheRead ?? 0) + (usage.cacheWrite ?? 0);
  return Math.ceil(Math.max(counted, items.reduce((chars, { text }) => chars + text.length, 0) / 4));
}
