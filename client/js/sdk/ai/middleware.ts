import type { LanguageModelMiddleware } from "ai";
import { expandToolName } from "../../constants.ts";
import type { Outcome, RequestOptions } from "../values.ts";
import { type AdapterOptions, clientOf } from "./options.ts";
import { type CallOptions, listPrompt, withTexts } from "./prompt.ts";

type Counts = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>>["usage"];

/**
 * Replaces text that the model already has, in each request and never in your messages.
 * Put it last in the list, so that it sees the prompt as the model will.
 */
export function ibidMiddleware(options: AdapterOptions = {}): LanguageModelMiddleware {
  const client = clientOf(options);
  const outcomes = new WeakMap<CallOptions, Outcome<unknown>>();

  async function bill(params: CallOptions, model: string, { inputTokens, outputTokens }: Counts): Promise<void> {
    const outcome = outcomes.get(params);
    const { total = 0, cacheRead = 0, cacheWrite = 0 } = inputTokens;
    const input = inputTokens.noCache ?? total - cacheRead - cacheWrite;
    if (outcome) await client.reportUsage(outcome, { model, input, cacheRead, cacheWrite, output: outputTokens.total });
  }

  return {
    specificationVersion: "v4",

    async transformParams({ params }) {
      const listed = listPrompt(params);
      const outcome = await client.transformMessages(listed, requestOptionsOf(params, options));
      const prompt = params.prompt.map((message, at) => {
        const rewritten = outcome.messages[at];
        return rewritten && rewritten !== listed[at] ? withTexts(message, rewritten) : message;
      });
      const outgoing = { ...params, prompt };
      outcomes.set(outgoing, outcome);
      return outgoing;
    },

    async wrapGenerate({ doGenerate, params, model }) {
      const result = await doGenerate();
      await bill(params, result.response?.modelId ?? model.modelId, result.usage);
      return result;
    },

    async wrapStream({ doStream, params, model }) {
      const result = await doStream();
      type StreamPart = typeof result.stream extends ReadableStream<infer Part> ? Part : never;
      let { modelId } = model;
      const watcher = new TransformStream<StreamPart, StreamPart>({
        async transform(part, controller) {
          if (part.type === "response-metadata") modelId = part.modelId ?? modelId;
          if (part.type === "finish") await bill(params, modelId, part.usage);
          controller.enqueue(part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(watcher) };
    },
  };
}

function requestOptionsOf({ tools = [], providerOptions = {} }: CallOptions, options: AdapterOptions): RequestOptions {
  const { session = options.session, context = options.context } = providerOptions.ibid ?? {};
  const settings = Object.values(providerOptions);
  const dropsResults = (given: unknown) => /clear_tool_uses|compact/.test(JSON.stringify(given ?? ""));
  return {
    session: String(session ?? ""),
    context: String(context ?? "main"),
    canExpand: tools.some(({ name }) => name === expandToolName),
    mayBeCleared: settings.some((given) => given?.truncation === "auto" || dropsResults(given?.contextManagement)),
    partial: settings.some((given) => given?.previousResponseId || given?.conversation),
  };
}
