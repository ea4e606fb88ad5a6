// Puts a reply into a result that the host's validator accepts. It discards any other, output and all.

import type { Reply } from "../js/reader.ts";
import { isText, type Result } from "./host.ts";

const maxBlockChars = 100_000;
/** Below the host's limits on details, so that one more field fits. */
const maxDetailsBytes = 99_000;
const maxDetailsValues = 990;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Keeps what the host acts on, such as a status or a child session's key, and no text that the model did not get. */
function withoutCopies(value: unknown, delivered: string): unknown {
  if (typeof value === "string") return delivered.includes(value) ? value : "";
  if (Array.isArray(value)) return value.map((entry) => withoutCopies(entry, delivered));
  if (!isRecord(value)) return value;
  const isStatus = (key: string, entry: unknown): boolean => key === "status" && /^[a-z_-]{1,24}$/.test(String(entry));
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => [key, isStatus(key, entry) ? entry : withoutCopies(entry, delivered)]),
  );
}

function asFailure(details: unknown): unknown {
  let values = 0;
  const json = JSON.stringify(details ?? {}, (_key, value: unknown) => {
    values++;
    return value;
  });
  const hasRoom = values <= maxDetailsValues && Buffer.byteLength(json) <= maxDetailsBytes;
  return { ...(hasRoom && isRecord(details) ? details : {}), ok: false };
}

/** Undefined if nothing changes. The host lets no plugin turn a failure into a success. */
export function applyReply(result: Result, reply: Reply): Result | undefined {
  if (!reply.blocks?.length && !reply.isError && !reply.dropCopies) return undefined;
  const texts = [...(reply.blocks ?? [])];
  const content = result.content.map((block) =>
    isText(block) ? { ...block, text: (texts.shift() ?? block.text).slice(0, maxBlockChars) } : block,
  );
  let { details } = result;
  if (reply.dropCopies) details = withoutCopies(details, content.map((block) => block.text ?? "").join("\n"));
  if (reply.isError) details = asFailure(details);
  return { ...result, content, details };
}

/** The host marks text from the web in its details, and fences it. A wrapper shows only the fence. */
export function isUntrusted({ content, details }: Result): boolean {
  const marked = isRecord(details) && isRecord(details.externalContent) && details.externalContent.untrusted === true;
  return marked || content.some((block) => block.text?.includes("<<<EXTERNAL_UNTRUSTED_CONTENT"));
}

/** The host rebuilds an MCP app's view from the stored result. */
export function hasAppView({ details }: Result): boolean {
  return isRecord(details) && isRecord(details.mcpAppPreview);
}
