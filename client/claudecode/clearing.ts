import type { ModelRequest } from "./engine.ts";
import { callsIn } from "./messages.ts";

/** The API's default. */
const defaultKeep = 3;

/**
 * Returns the ids of the calls that a model request lets the provider clear. The host's
 * own history keeps their results, so only the request tells.
 */
export function clearedBy(request: ModelRequest): (string | undefined)[] {
  const edit = request.context_management?.edits?.find(({ type }) => type.startsWith("clear_tool_uses_"));
  if (!edit) return [];
  const calls = [...callsIn(request.messages).keys()];
  // The next result pushes out one more.
  return calls.slice(0, Math.max(calls.length - (edit.keep?.value ?? defaultKeep) + 1, 0));
}
