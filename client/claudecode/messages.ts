// Translates between the host's messages and the client's items.

import { charsOf, type Item } from "../js/history.ts";
import { type Orphan, type Reply, restore } from "../js/reader.ts";
import type { Block, Message, Row } from "./engine.ts";

const maxItemChars = 500_000;

export function blocksOf(content: string | Block[] = []): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

export function textsOf(result: Block): string[] {
  return blocksOf(result.content).flatMap((block) => (block.type === "text" ? [block.text ?? ""] : []));
}

/** The tool calls in these messages, by id. */
export function callsIn(messages: Message[]): Map<string | undefined, Block> {
  const blocks = messages.flatMap((message) => blocksOf(message.content));
  return new Map(blocks.filter((block) => block.type === "tool_use").map((call) => [call.id, call]));
}

/** Leaves out an item that, with its arguments, would not fit in one of the host's requests, which hold 4 MiB. */
export function itemsOf(messages: Message[]): Item[] {
  return everyItemOf(messages).filter((item) => charsOf(item) <= maxItemChars);
}

function everyItemOf(messages: Message[]): Item[] {
  const calls = callsIn(messages);
  return messages.flatMap(({ role, content }) =>
    blocksOf(content).flatMap((block): Item[] => {
      if (block.type === "tool_use") {
        return [{ kind: "tool_input", text: JSON.stringify(block.input ?? {}), callId: block.id, tool: block.name }];
      }
      if (block.type === "tool_result") {
        const call = calls.get(block.tool_use_id);
        return [
          { kind: "result", text: textsOf(block).join("\n"), callId: block.tool_use_id, tool: call?.name, args: call?.input },
        ];
      }
      const spoken = block.type === "text" && block.text && (role === "user" || role === "assistant");
      return spoken ? [{ kind: `${role}_message`, text: block.text ?? "" }] : [];
    }),
  );
}

/** Puts a reply into its result, around any images. */
export function withReply(result: Block, { blocks, isError }: Reply): Block {
  const flagged = isError === undefined ? result : { ...result, is_error: isError };
  if (!blocks) return flagged;
  if (typeof result.content === "string") return { ...flagged, content: blocks.join("\n") };
  let next = 0;
  const content = blocksOf(result.content).map((block) => (block.type === "text" ? { ...block, text: blocks[next++] } : block));
  return { ...flagged, content };
}

export function messageOf(row: Row): Message {
  return {
    role: row.role,
    content: [
      ...(row.toolResults ?? []).map(({ tool_use_id, text }) => ({ type: "tool_result", tool_use_id, content: text })),
      { type: "text", text: row.text },
      ...row.toolUses.map(({ tool_use_id, tool, input }) => ({ type: "tool_use", id: tool_use_id, name: tool, input })),
    ],
  };
}

/** The ids of the results that hold more than text, which a row cannot carry. */
export function resultsWithMedia(messages: Message[]): Set<string | undefined> {
  const blocks = messages.flatMap((message) => blocksOf(message.content));
  return new Set(blocks.filter((block) => blocksOf(block.content).some(({ type }) => type !== "text")).map((b) => b.tool_use_id));
}

/** Puts the orphans' text back in a row's results. Without its handle, the host builds the row anew. */
export function withOrphansRestored(row: Row, orphans: Orphan[], withMedia: Set<string | undefined>): Row {
  const { handle: _, toolResults = [], ...rest } = row;
  const orphaned = toolResults.some(({ text }) => orphans.some(({ marker }) => text.includes(marker)));
  if (!orphaned || toolResults.some(({ tool_use_id }) => withMedia.has(tool_use_id))) return row;
  return { ...rest, toolResults: toolResults.map((result) => ({ ...result, text: restore(result.text, orphans) })) };
}
