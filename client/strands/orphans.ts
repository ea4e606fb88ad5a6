// Puts orphans back without voiding the model's thinking, which is bound to all that came before it.

import { createHash } from "node:crypto";
import type { Message } from "@strands-agents/sdk";
import type { Holding } from "../js/reader.ts";
import { itemsOf, withoutOrphans } from "./messages.ts";

/** How a message with markers was last sent. It is kept in the message's metadata, and so saved with it. */
type Sent = {
  /** A digest of the request up to and including the message. */
  prefix: string;
  /** The markers that went out as orphans, or may have. They stay. */
  left: string[];
};

function markerIdsIn(text: string): string[] {
  return [...text.matchAll(/\[ibid (\d+): /g)].map((match) => match[1] ?? "");
}

function foldedResultsOf(message: Message): string[] {
  return itemsOf([message]).flatMap(({ kind, text }) => (kind === "result" && markerIdsIn(text).length ? [text] : []));
}

function extended(prefix: string, message: Message): string {
  const texts = itemsOf([message]).map(({ kind, callId, text }) => [kind, callId, text]);
  return createHash("sha256").update(prefix).update(JSON.stringify(texts)).digest("base64");
}

function lastSent(message: Message): Partial<Sent> {
  return (message.metadata?.custom?.ibid ?? {}) as Partial<Sent>;
}

function noteSent(message: Message, sent: Sent): void {
  message.metadata = { ...message.metadata, custom: { ...message.metadata?.custom, ibid: sent } };
}

/** Restores one message of a request and its original in the history alike, so that later requests repeat it. */
function restoreMessage(message: Message, original: Message, prefix: string, { orphans, answered }: Holding) {
  const last = lastSent(original);
  // A message without a note is new, or the SDK has just rewritten it.
  const changed = last.prefix !== extended(prefix, message);
  const wasLeft = (id: string): boolean => last.left?.includes(id) ?? false;
  const due = changed ? orphans.filter(({ marker }) => !markerIdsIn(marker).some(wasLeft)) : [];

  // A result that other middleware changed may refer to a part of itself that is masked.
  const unaltered = foldedResultsOf(message).filter((text) => foldedResultsOf(original).includes(text));
  const mayRestore = (text: string): boolean => unaltered.includes(text);
  const outgoing = withoutOrphans(message, due, mayRestore);
  const kept = withoutOrphans(original, due, mayRestore);

  const orphaned = orphans.flatMap(({ marker }) => markerIdsIn(marker));
  const isLeft = (id: string): boolean => (answered ? orphaned.includes(id) : changed || wasLeft(id));
  noteSent(kept, { prefix: extended(prefix, outgoing), left: foldedResultsOf(kept).flatMap(markerIdsIn).filter(isLeft) });
  return { outgoing, kept };
}

/**
 * Returns the request to send, and changes the history to match. A marker gets its text back only
 * in the request that loses its source: the host has changed what comes before it there anyway.
 */
export function restoreOrphans(request: readonly Message[], history: Message[], holding: Holding): Message[] {
  const places = new Map(history.flatMap((message, at) => foldedResultsOf(message).map((text) => [text, at] as const)));
  const restored: Message[] = [];
  let prefix = "";
  for (let message of request) {
    const [at = -1] = foldedResultsOf(message).flatMap((text) => places.get(text) ?? []);
    const original = history[at];
    if (original) {
      const { outgoing, kept } = restoreMessage(message, original, prefix, holding);
      history[at] = kept;
      message = outgoing;
    }
    prefix = extended(prefix, message);
    restored.push(message);
  }
  return restored;
}
