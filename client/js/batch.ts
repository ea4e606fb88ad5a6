// A batch retires old results. It holds for the request in which it goes, and for every later one that begins alike.

import type * as api from "./api.ts";
import { noThinking } from "./constants.ts";
import { type Message, mayChange } from "./messages.ts";
import type { Platform } from "./platform.ts";

/** The service would refuse every request that had a batch which does not fit. */
export function fits(batch: api.Batch, messages: Message[]): boolean {
  const last = batch.lastMessage ?? 0;
  const isSound = ({ index = 0, blocks }: api.Rewrite): boolean => {
    const message = messages[index];
    return index <= last && message !== undefined && mayChange(message) && blocks?.length === message.blocks.length;
  };
  return last < messages.length && Array.isArray(batch.rewrites) && batch.rewrites.every(isSound);
}

/** Returns the blocks that a batch gives messages, by their position. */
export function textsOf(batch: api.Batch | undefined, platform: Platform): Map<number, string[]> {
  const decoded = ({ index = 0, blocks = [] }: api.Rewrite) => [index, blocks.map((block) => platform.decode(block))] as const;
  return new Map(batch?.rewrites?.map(decoded));
}

export function dropVoidThinking(batch: api.Batch | undefined, messages: Message[]): void {
  for (const { after = 0, before = 0 } of batch?.withoutThinking ?? []) {
    for (const message of messages.slice(after + 1, before + 1)) message.dropThinking?.();
  }
}

/** Returns a turn's blocks without its thinking. Providers refuse an empty turn, so `say` then makes a text block. */
export function withoutThinking<Block>(
  blocks: Block[],
  isThinking: (block: Block) => boolean,
  say: (text: string) => Block,
): Block[] {
  const others = blocks.filter((block) => !isThinking(block));
  return others.length === 0 && blocks.length > 0 ? [say(noThinking)] : others;
}
