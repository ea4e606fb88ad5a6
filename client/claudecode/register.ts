// The hooks module. Claude Code skips a hook that throws, which redaction cannot allow.

import { withheldNotice } from "../js/constants.ts";
import type { Item } from "../js/history.ts";
import { expandTool, type Ibid } from "../js/ibid.ts";
import type { CallVerdict, PromptVerdict, Reader } from "../js/reader.ts";
import { lastCallIn } from "./batches.ts";
import { clearedBy } from "./clearing.ts";
import type { Answer, Block, Engine, HostUsage, Input, Message, ModelRequest, Next, On, Step, StepStream } from "./engine.ts";
import { blocksOf, callsIn, itemsOf, messageOf, resultsWithMedia, textsOf, withOrphansRestored, withReply } from "./messages.ts";
import { type Connection, connect } from "./platform.ts";
import { usageOf } from "./usage.ts";

const ownExpand = "mcp__ibid__ibid_expand";

let connection: Promise<Connection | undefined> | undefined;
/** Calls that the provider may have cleared, by id. */
const cleared = new Set<string | undefined>();
/** The model that each thread last asked, by agent id. */
const models = new Map<string | undefined, string>();
/** The agent of each step whose request has not left yet, by its last call. The host's other requests are no steps. */
const steps = new Map<string, { agentId?: string }>();

export function register(on: On): void {
  on("session.start", start);
  on("session.end", end);
  on("prompt.submit", submit);
  on("tool.call", call);
  on("session.append", { door: "tool-result" }, append);
  on("turn.step", step);
  on("turn.complete", complete);
  on("session.compact", compact);
  on("http.fetch", { url: /\/v1\/messages(\?|$)|:(streamR|r)awPredict|\/invoke/ }, send);
  // That is `ibid mcp`, for the classic hooks. One definition of the tool is enough.
  on("tool.offer", { tool: "mcp__plugin_ibid_ibid__ibid_expand" }, offer);
}

/** Without a client, every hook here leaves its event to the classic ones. */
function connectionOf($: Engine): Promise<Connection | undefined> {
  connection ??= connect($);
  return connection;
}

async function clientOf($: Engine): Promise<Ibid | undefined> {
  return (await connectionOf($))?.ibid;
}

/**
 * Also tells the classic hooks, which the host runs as well, to leave this session alone.
 * It names the session, because a Claude Code that this one starts inherits the variable.
 */
async function readerOf($: Engine, agentId?: string): Promise<Reader | undefined> {
  const [ibid, session] = await Promise.all([clientOf($), $.session.id()]);
  if (!ibid) return undefined;
  await $.env.set("IBID_MODULE_SESSION", session);
  const reader = ibid.reader(session, agentId);
  reader.settings.project ??= await $.session.root().catch(() => undefined);
  return reader;
}

/** What to do after an error of our own: nothing, unless redaction is on. */
async function afterError<T>($: Engine, error: unknown, refusal: T): Promise<T> {
  const ibid = await clientOf($);
  if (await ibid?.failsClosed()) return refusal;
  throw error;
}

/** The host does not list the messages of some agents. Nothing is then known to be there. */
async function historyOf($: Engine, agentId?: string): Promise<Message[]> {
  const messages = await $.session.messages({ as: "api", agentId }).catch(() => []);
  return Array.isArray(messages) ? messages : [];
}

/** The history as the model gets it. */
async function messagesOf($: Engine, agentId?: string): Promise<Message[]> {
  const history = await historyOf($, agentId);
  return (await connectionOf($))?.batches.apply(await $.session.id(), history) ?? history;
}

async function start($: Engine, e: Input<"session.start">, next: Next<"session.start">): Answer<"session.start"> {
  if (!(await clientOf($))) return next(e);
  await $.tool.register({ ...expandTool, isDeferred: false, isReadOnly: true, isConcurrencySafe: true });
  await readerOf($);
  return next(e);
}

async function offer($: Engine, e: Input<"tool.offer">, next: Next<"tool.offer">): Answer<"tool.offer"> {
  return (await clientOf($)) ? { isOffered: false } : next(e);
}

async function end($: Engine, e: Input<"session.end">, next: Next<"session.end">): Answer<"session.end"> {
  await $.env.set("IBID_MODULE_SESSION", undefined);
  return next(e);
}

async function submit($: Engine, e: Input<"prompt.submit">, next: Next<"prompt.submit">): Answer<"prompt.submit"> {
  const verdict = await checkPrompt($, e).catch((error) => afterError<PromptVerdict>($, error, { blockReason: withheldNotice }));
  if (verdict.blockReason) return { drop: verdict.blockReason };
  return next(verdict.text === undefined ? e : { ...e, text: verdict.text });
}

async function checkPrompt($: Engine, e: Input<"prompt.submit">): Promise<PromptVerdict> {
  const reader = await readerOf($);
  // The host drops a change to a slash command, or to a hidden prompt that starts a turn.
  const canRewrite = !e.command && !(e.isMeta && !e.turnId);
  // A hidden prompt within a turn is the host's own, and that turn may finish whatever the budget.
  return reader?.prompt(e.text, { canRewrite, earlier: Boolean(e.isMeta && e.turnId) }) ?? {};
}

async function call($: Engine, e: Input<"tool.call">, next: Next<"tool.call">): Answer<"tool.call"> {
  const { tool, tool_use_id, agentId, requestMeta: _, ...args } = e;
  const ibid = await clientOf($);
  if (!ibid) return next(e);
  if (tool === ownExpand) {
    const { text, isError } = await ibid.expand(args);
    return isError ? { deny: text } : { result: text };
  }
  const verdict = await readerOf($, agentId)
    .then((reader) => reader?.check({ tool, callId: tool_use_id, args }, { canRewrite: true }))
    .catch((error) => afterError<CallVerdict>($, error, { blockReason: withheldNotice }));
  if (verdict?.blockReason) return { deny: verdict.blockReason };
  // The host's permission check comes after this, on the new arguments.
  return next(verdict?.args ? { ...verdict.args, tool, tool_use_id, agentId } : e);
}

/** The host calls this after it has numbered lines and spilled long output, and drops its other copies of a changed result. */
async function append($: Engine, e: Input<"session.append">, next: Next<"session.append">): Answer<"session.append"> {
  const original = blocksOf(e.message.content);
  const content = await transformAll($, e, original).catch((error) => afterError($, error, original.map(withhold)));
  return next(content.every((block, at) => block === original[at]) ? e : { ...e, message: { ...e.message, content } });
}

function withhold(block: Block): Block {
  return block.type === "tool_result" ? { ...block, content: withheldNotice } : block;
}

async function transformAll($: Engine, e: Input<"session.append">, content: Block[]): Promise<Block[]> {
  const [reader, messages] = await Promise.all([readerOf($, e.agentId), messagesOf($, e.agentId)]);
  if (!reader) return content;
  if (!e.agentId) reader.settings.windowTokens = (await $.session.usage().catch(() => undefined))?.context.window;
  const calls = callsIn(messages);
  const transform = async (block: Block): Promise<Block> => {
    const blocks = block.type === "tool_result" ? textsOf(block) : [];
    if (blocks.length === 0) return block;
    const made = calls.get(block.tool_use_id);
    const result = {
      tool: made?.name ?? e.origin.tool ?? "",
      callId: block.tool_use_id,
      args: made?.input,
      isError: block.is_error,
    };
    return withReply(block, await reader.transform({ ...result, blocks }, () => liveItems(messages)));
  };
  return Promise.all(content.map(transform));
}

function liveItems(messages: Message[]): Item[] {
  return itemsOf(messages).filter(({ callId }) => !cleared.has(callId));
}

/** Lists the request while the model answers it, so that its usage is set against what it held. */
async function* step($: Engine, e: Step, next: (e: Step) => StepStream): StepStream {
  const [reader, messages] = await Promise.all([readerOf($, e.agentId), messagesOf($, e.agentId)]);
  const listed = messages.length > 0 ? reader?.holds(liveItems(messages)) : undefined;
  const lastCall = lastCallIn(messages);
  if (lastCall) steps.set(lastCall, { agentId: e.agentId });
  const response = yield* next(e);
  steps.delete(lastCall);
  await listed;
  if (response.usage) {
    models.set(e.agentId, response.usage.model ?? e.model);
    await reader?.billed(usageOf(response.usage));
  }
  return response;
}

/** No later result may come to confirm the turn's last ones, and until then they count as saving nothing. */
async function complete($: Engine, e: Input<"turn.complete">, next: Next<"turn.complete">): Answer<"turn.complete"> {
  const [reader, messages] = await Promise.all([readerOf($, e.agentId), messagesOf($, e.agentId)]);
  if (messages.length > 0) await reader?.holds(liveItems(messages));
  return next(e);
}

/** Sends a request to the model with old results retired. It stays as it is unless a batch holds for it. */
async function send($: Engine, e: Input<"http.fetch">, next: Next<"http.fetch">): Answer<"http.fetch"> {
  const batches = (await connectionOf($))?.batches;
  if (!batches || typeof e.init?.body !== "string") return next(e);
  const request = JSON.parse(e.init.body) as ModelRequest;
  const clearable = clearedBy(request);
  for (const id of clearable) cleared.add(id);
  // Bedrock's requests are signed by now.
  if (!Array.isArray(request.messages) || e.url.includes("/invoke")) return next(e);
  const canExpand = request.tools?.some(({ name }) => name === ownExpand);
  if (canExpand && clearable.length === 0 && !request.thread) await retire($, request);
  const messages = await batches.apply(await $.session.id(), request.messages);
  if (messages === request.messages) return next(e);
  return next({ ...e, init: { ...e.init, body: JSON.stringify({ ...request, messages }) } });
}

/** Lets a new batch go, if the request is a step's. */
async function retire($: Engine, request: ModelRequest): Promise<void> {
  const lastCall = lastCallIn(request.messages);
  const step = steps.get(lastCall);
  if (!steps.delete(lastCall)) return;
  const [reader, connected] = await Promise.all([readerOf($, step?.agentId), connectionOf($)]);
  if (!reader?.mayRetire || !connected) return;
  const history = await historyOf($, step?.agentId);
  const session = await $.session.id();
  const batch = await reader.retire(liveItems(await connected.batches.apply(session, history)), request.model);
  if (batch) await connected.batches.add(session, batch, history, request.messages);
}

/** A compaction keeps the last results and drops their sources. The prompt cache starts over here anyway. */
async function compact($: Engine, e: Input<"session.compact">, next: Next<"session.compact">): Answer<"session.compact"> {
  const [reader, before] = await Promise.all([readerOf($, e.agentId), messagesOf($, e.agentId)]);
  const compacted = await next(e);
  if (reader && compacted.usage) await billSummary($, reader, compacted.usage, e.agentId);
  if (!reader || !compacted.messages || e.trigger === "precompute") return compacted;
  const orphans = await reader.holds(itemsOf(compacted.messages.map(messageOf)));
  if (orphans.length === 0) return compacted;
  const withMedia = resultsWithMedia(before);
  return { ...compacted, messages: compacted.messages.map((row) => withOrphansRestored(row, orphans, withMedia)) };
}

/** The host does not name the summariser's model, which is the thread's own. */
async function billSummary($: Engine, reader: Reader, counts: HostUsage, agentId?: string): Promise<void> {
  const model = models.get(agentId) ?? (await $.session.model().catch(() => undefined));
  await reader.billed({ ...usageOf(counts), model, aside: true });
}
