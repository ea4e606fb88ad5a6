// The batches that retired old results. The host's history keeps the originals, so each is laid over every request.

import { withoutThinking } from "../js/batch.ts";
import type { Retirement } from "../js/reader.ts";
import type { Block, Message } from "./engine.ts";
import { blocksOf, callsIn, textsOf } from "./messages.ts";

/** A signature can be long, and its end is enough to know it by. */
const signatureChars = 32;
/** So much of a prompt tells two forks apart. */
const promptChars = 80;

/** It is known by the ids of calls, which the host never repeats and a fork keeps. */
interface Batch {
  /** It holds for every history of its session that has this call. */
  lastCall: string;
  session: string;
  /** How the prompt began with which it went, if any. A fork that lacks it left before the batch. */
  prompt: string;
  /** By call id, the text that stands for so many of the result's first characters. The host may add reminders to the rest. */
  results: Record<string, { text: string; replaces: number }>;
  /** The thinking that is left out. */
  signatures: string[];
}

/** No method rejects. A file that is missing is empty. */
export interface BatchFiles {
  read(name: string): Promise<string>;
  append(name: string, line: string): Promise<void>;
}

export class Batches {
  readonly #files: BatchFiles;
  /** By the first call of a conversation and its forks. */
  readonly #known = new Map<string, Promise<Batch[]>>();

  constructor(files: BatchFiles) {
    this.#files = files;
  }

  /** Returns the messages as the model gets them. They are the same list if no batch holds for them. */
  async apply(session: string, messages: Message[]): Promise<Message[]> {
    const calls = callsIn(messages);
    const isInherited = ({ lastCall, prompt }: Batch): boolean => !prompt || promptsAfter(lastCall, messages).includes(prompt);
    const holds = (batch: Batch): boolean => calls.has(batch.lastCall) && (batch.session === session || isInherited(batch));
    const batches = (await this.#of(messages)).filter(holds);
    if (batches.length === 0) return messages;
    const results: Batch["results"] = Object.assign({}, ...batches.map((batch) => batch.results));
    const signatures = new Set(batches.flatMap((batch) => batch.signatures));
    const isVoid = (block: Block): boolean => signatures.has(signatureOf(block));
    const say = (text: string): Block => ({ type: "text", text });
    return messages.map((message) => {
      if (typeof message.content === "string") return message;
      const content = message.content.map((block) => withText(block, results[block.tool_use_id ?? ""]));
      return { ...message, content: withoutThinking(content, isVoid, say) };
    });
  }

  /** Keeps a batch that goes in a request. `held` is the host's own history, and `sent` that request's messages. */
  async add(session: string, { texts, voidsThinking }: Retirement, held: Message[], sent: Message[]): Promise<void> {
    const originals = new Map(held.flatMap(({ content }) => blocksOf(content)).map((block) => [block.tool_use_id, block]));
    const lastCall = lastCallIn(held);
    const promptsSent = promptsAfter(lastCall, sent);
    const prompt = promptsAfter(lastCall, held).findLast((start) => promptsSent.includes(start)) ?? "";
    const batch: Batch = { lastCall, session, prompt, results: {}, signatures: [] };
    for (const [{ callId = "" }, text] of texts) {
      const original = originals.get(callId);
      if (original) batch.results[callId] = { text, replaces: textsOf(original).join("\n").length };
    }
    if (voidsThinking) {
      const blocks = sent.flatMap(({ content }) => blocksOf(content));
      const first = blocks.findIndex(({ tool_use_id = "" }) => tool_use_id in batch.results);
      batch.signatures = blocks.slice(first).map(signatureOf).filter(Boolean);
    }
    (await this.#of(held)).push(batch);
    // "ibid forget" finds a session's files by the outer field.
    await this.#files.append(nameOf(held), JSON.stringify({ session, batch }));
  }

  #of(messages: Message[]): Promise<Batch[]> {
    const name = nameOf(messages);
    if (!name) return Promise.resolve([]);
    const batches = this.#known.get(name) ?? this.#files.read(name).then((text) => text.split("\n").flatMap(batchIn));
    this.#known.set(name, batches);
    return batches;
  }
}

export function lastCallIn(messages: Message[]): string {
  return [...callsIn(messages).keys()].at(-1) ?? "";
}

/** The start of each prompt between a call and the next one. The host's reminders come and go. */
function promptsAfter(callId: string, messages: Message[]): string[] {
  const later = messages.slice(messages.findIndex((message) => callsIn([message]).has(callId)) + 1);
  const nextCall = later.findIndex((message) => callsIn([message]).size > 0);
  const fromUser = later.slice(0, nextCall < 0 ? undefined : nextCall).filter(({ role }) => role === "user");
  const texts = fromUser.flatMap(({ content }) => blocksOf(content)).map(({ text = "" }) => text.trim());
  return texts.filter((text) => text && !text.startsWith("<system-reminder>")).map((text) => text.slice(0, promptChars));
}

/** It is safe in a file's name. */
function nameOf(messages: Message[]): string {
  const [first = ""] = callsIn(messages).keys();
  return first.replace(/[^\w-]/g, "_").slice(0, 128);
}

/** A line that a crash has left unfinished has no batch. */
function batchIn(line: string): Batch[] {
  try {
    const { batch } = JSON.parse(line) as { batch: Batch };
    return batch.results && Array.isArray(batch.signatures) ? [batch] : [];
  } catch {
    return [];
  }
}

function signatureOf({ type, signature, data }: Block): string {
  return type.endsWith("thinking") ? (signature ?? data ?? "").slice(-signatureChars) : "";
}

function withText(result: Block, change: Batch["results"][string] | undefined): Block {
  if (!change) return result;
  const text = change.text + textsOf(result).join("\n").slice(change.replaces);
  const media = blocksOf(result.content).filter(({ type }) => type !== "text");
  return { ...result, content: media.length === 0 ? text : [{ type: "text", text }, ...media] };
}
