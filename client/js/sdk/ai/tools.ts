import { jsonSchema, type Tool, type ToolSet, tool } from "ai";
import { expandToolName, markerOpening } from "../../constants.ts";
import { expandTool } from "../../ibid.ts";
import type { Client } from "../client.ts";
import type { Context } from "../context.ts";
import { type AdapterOptions, clientOf } from "./options.ts";

/** Returns the tools with the expand tool added. None of them runs if the model has copied a marker into its input. */
export function ibidTools<Tools extends ToolSet>(
  tools: Tools,
  options: AdapterOptions = {},
): Tools & Record<typeof expandToolName, Tool<unknown, string>> {
  const client = clientOf(options);
  const context = client.context(options.session || "unnamed", options.context);
  const guardedTools = Object.entries(tools).map(([name, given]) => [name, guarded(context, name, given)]);
  return { ...(Object.fromEntries(guardedTools) as Tools), [expandToolName]: expandToolFor(client) };
}

function expandToolFor(client: Client): Tool<unknown, string> {
  return tool({
    description: expandTool.description,
    inputSchema: jsonSchema<unknown>(structuredClone(expandTool.inputSchema)),
    async execute(input) {
      const { text, isError } = await client.expand(input);
      if (isError) throw new Error(text);
      return text;
    },
  });
}

function guarded(context: Context, name: string, given: Tool): Tool {
  const execute = given.execute?.bind(given);
  if (!execute) return given;
  const checkFirst: typeof execute = async (input, options) => {
    const { blockReason, args } = await context.checkCall({
      tool: name,
      args: input,
      callId: options.toolCallId,
      canRewrite: true,
    });
    if (blockReason) throw new Error(blockReason);
    return finalOutput(execute(args ?? input, options));
  };
  // A tool that streams must return its stream at once, so only a suspect call waits for the service.
  const run: typeof execute = (input, options) => (mentionsMarker(input) ? checkFirst : execute)(input, options);
  return { ...given, execute: run } as Tool;
}

function mentionsMarker(input: unknown): boolean {
  // A schema may have made a bigint of a number.
  const text = JSON.stringify(input, (_, value: unknown) => (typeof value === "bigint" ? 0 : value)) ?? "";
  return text.includes(markerOpening);
}

async function finalOutput(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (const next of output as AsyncIterable<unknown>) last = next;
  return last;
}
