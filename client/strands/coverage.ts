import {
  AfterToolCallEvent,
  AfterToolsEvent,
  Agent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
  BeforeToolsEvent,
  type ContentBlock,
  FunctionTool,
  HookOrder,
  type InvokeModelContext,
  type InvokeModelResult,
  InvokeModelStage,
  type JSONSchema,
  type JSONValue,
  type LocalAgent,
  type Message,
  MessageAddedEvent,
  TextBlock,
  type Tool,
  ToolResultBlock,
} from "@strands-agents/sdk";
import { withheldNotice } from "../js/constants.ts";
import { expandTool, type Ibid } from "../js/ibid.ts";
import type { Holding, Reader } from "../js/reader.ts";
import { Conversation } from "./conversation.ts";
import { itemsOf, textsOf, withReply } from "./messages.ts";
import { showsHistory, withBatch } from "./retire.ts";
import { sizeCapOf } from "./sizecap.ts";
import { usageOf } from "./usage.ts";

/** What one plugin's options come to. */
export interface Setup {
  ibid: Ibid;
  subAgents: boolean;
}

/** Its result is the application's return value. */
const structuredOutputTool = "strands_structured_output";

const orders = {
  /** Before the session manager saves the prompt. */
  prompt: Number.MIN_SAFE_INTEGER,
  /** Before approvals, so that what is approved is what runs. */
  call: HookOrder.INTERVENTION_INPUT - 1,
  /** After other plugins, so that they see no marker and we store nothing that they hide. */
  result: Number.MAX_SAFE_INTEGER,
};

const covered = new WeakMap<LocalAgent, Coverage>();

/** Hooks an agent once. Its own plugin's setup wins over one that it inherited. */
export function cover(agent: LocalAgent, setup: Setup): void {
  const coverage = covered.get(agent) ?? new Coverage(agent, setup);
  coverage.setup = setup;
}

function warn(error: unknown): undefined {
  process.emitWarning(`ibid's plugin failed: ${error}`);
}

function withholdResult(event: AfterToolCallEvent): void {
  const { toolUseId, status } = event.result;
  event.result = new ToolResultBlock({ toolUseId, status, content: [new TextBlock(withheldNotice)] });
}

/** The hooks on one agent, which is one context. */
class Coverage {
  setup: Setup;
  readonly #agent: LocalAgent;
  readonly #conversation: Conversation;
  #names: { session: string; context: string } | undefined;
  /** Kept here because it remembers the markers to restore while the service is down. */
  #reader: Reader | undefined;
  #promptBlockedBy: string | undefined;

  constructor(agent: LocalAgent, setup: Setup, names?: { session: string; context: string }) {
    this.setup = setup;
    this.#agent = agent;
    this.#conversation = new Conversation(agent);
    this.#names = names;
    covered.set(agent, this);
    if (!agent.toolRegistry.get(expandTool.name)) agent.toolRegistry.add(this.#expandTool());
    this.#hookPrompts();
    this.#hookTools();
    // The wrap phase is the last before the model, so it sees what other middleware left.
    const prepare = (context: InvokeModelContext) => this.#prepare(context).catch(warn);
    const bill = (context: InvokeModelContext, reply: InvokeModelResult) => this.#bill(context, reply).catch(warn);
    agent.addMiddleware(InvokeModelStage, async function* (context, next) {
      const reply = yield* next((await prepare(context)) ?? context);
      await bill(context, reply);
      return reply;
    });
  }

  get #scope(): { session: string; context: string } {
    this.#names ??= { session: this.#agent.sessionId, context: this.#agent.id === "agent" ? "main" : this.#agent.id };
    return this.#names;
  }

  get #context(): Reader {
    this.#reader ??= this.setup.ibid.reader(this.#scope.session, this.#scope.context);
    const window = Math.floor(this.#agent.model.getConfig()?.contextWindowLimit ?? 0);
    this.#reader.settings.windowTokens = window > 0 && window < 2 ** 32 ? window : undefined;
    return this.#reader;
  }

  /** A hook that throws would fail the whole invocation. So its event passes, or with redaction on is refused. */
  #guarded<Event>(hook: (event: Event) => Promise<void>, refuse: (event: Event) => void): (event: Event) => Promise<void> {
    return async (event) => {
      try {
        await hook(event);
      } catch (error) {
        warn(error);
        if (await this.setup.ibid.failsClosed()) refuse(event);
      }
    };
  }

  #expandTool(): Tool {
    return new FunctionTool({
      ...expandTool,
      inputSchema: structuredClone<unknown>(expandTool.inputSchema) as JSONSchema,
      callback: async (input: unknown): Promise<string> => {
        const { text, isError } = await this.setup.ibid.expand(input);
        if (isError) throw new Error(text);
        return text;
      },
    });
  }

  #hookPrompts(): void {
    this.#agent.addHook(BeforeInvocationEvent, () => {
      this.#promptBlockedBy = undefined;
    });
    const checkPrompt = this.#guarded<MessageAddedEvent>(
      ({ message }) => this.#checkPrompt(message),
      ({ message }) => this.#blockPrompt(message, withheldNotice),
    );
    this.#agent.addHook(MessageAddedEvent, checkPrompt, { order: orders.prompt });
    this.#agent.addHook(BeforeModelCallEvent, (event) => {
      event.cancel ||= this.#promptBlockedBy ?? false;
    });
  }

  #hookTools(): void {
    this.#agent.addHook(BeforeToolsEvent, (event) => {
      this.#conversation.calling = event.message;
    });
    this.#agent.addHook(AfterToolsEvent, () => {
      this.#conversation.calling = undefined;
    });
    const checkCall = this.#guarded<BeforeToolCallEvent>(
      (event) => this.#checkCall(event),
      (event) => {
        event.cancel = withheldNotice;
      },
    );
    const transform = this.#guarded((event) => this.#transform(event), withholdResult);
    this.#agent.addHook(BeforeToolCallEvent, checkCall, { order: orders.call });
    this.#agent.addHook(AfterToolCallEvent, transform, { order: orders.result });
  }

  async #checkPrompt(message: Message): Promise<void> {
    if (message.role !== "user") return;
    const content: ContentBlock[] = [];
    for (const block of message.content) {
      const verdict = block.type === "textBlock" ? await this.#context.prompt(block.text, { canRewrite: true }) : {};
      if (verdict.blockReason) return this.#blockPrompt(message, verdict.blockReason);
      content.push(verdict.text === undefined ? block : new TextBlock(verdict.text));
    }
    // The SDK has no event to rewrite a prompt, and the old array may be the caller's own.
    Object.assign(message, { content });
  }

  #blockPrompt(message: Message, reason: string): void {
    this.#promptBlockedBy = reason;
    // Roles must still alternate, and each call keep its result.
    const results = message.content.filter(({ type }) => type === "toolResultBlock");
    Object.assign(message, { content: [...results, new TextBlock("(This prompt was blocked.)")] });
  }

  async #checkCall(event: BeforeToolCallEvent): Promise<void> {
    if (event.cancel) return;
    const { name, toolUseId, input } = event.toolUse;
    const call = { tool: event.selectedTool?.name ?? name, callId: toolUseId, args: input };
    const verdict = await this.#context.check(call, { canRewrite: true, canSwapTool: true });
    if (verdict.blockReason) {
      event.cancel = verdict.blockReason;
      return;
    }
    if (verdict.args) event.toolUse.input = verdict.args as JSONValue;
    if (verdict.tool) {
      event.toolUse.name = verdict.tool;
      event.selectedTool = undefined;
    }
    this.#coverSubAgent(event.selectedTool ?? this.#agent.toolRegistry.get(event.toolUse.name));
  }

  #coverSubAgent(tool: Tool | undefined): void {
    if (!this.setup.subAgents || !tool || !("agent" in tool && tool.agent instanceof Agent) || covered.has(tool.agent)) return;
    new Coverage(tool.agent, this.setup, { session: this.#scope.session, context: `${this.#scope.context}/${tool.name}` });
  }

  async #transform(event: AfterToolCallEvent): Promise<void> {
    const { result, tool, toolUse } = event;
    const discarded = event.retry && !this.#agent.cancelSignal.aborted;
    if (discarded || toolUse.name === structuredOutputTool) return;
    const blocks = textsOf(result);
    if (!blocks.length) return;
    const reply = await this.#context.transform(
      {
        tool: toolUse.name,
        callId: toolUse.toolUseId,
        args: toolUse.input,
        blocks,
        isError: result.status === "error",
        // The SDK gives an MCP server's tools no telling name.
        untrusted: tool && "mcpClient" in tool,
        // A delegate's answer goes straight to the user.
        cannotReplace: tool && "delegate" in tool && tool.delegate === true,
        sizeCap: sizeCapOf(this.#agent, toolUse.name, result),
      },
      () => this.#conversation.liveItems(),
    );
    event.result = withReply(result, reply);
  }

  async #bill({ model }: InvokeModelContext, { result }: InvokeModelResult): Promise<void> {
    const counts = result.metadata?.usage;
    if (counts) await this.#context.billed(usageOf(counts, model));
  }

  async #prepare(made: InvokeModelContext): Promise<InvokeModelContext> {
    const context = await this.#restoreOrphans(made);
    const history = this.#agent.messages;
    const canExpand = context.toolSpecs.some(({ name }) => name === expandTool.name);
    if (!this.#context.mayRetire || !canExpand || !showsHistory(context.messages, history)) return context;
    const batch = await this.#context.retire(itemsOf(context.messages), context.model.getConfig()?.modelId);
    if (!batch) return context;
    history.splice(0, history.length, ...withBatch(history, batch));
    // This notes how each message goes now.
    return this.#restoreOrphans({ ...context, messages: withBatch(context.messages, batch) });
  }

  async #restoreOrphans(context: InvokeModelContext): Promise<InvokeModelContext> {
    let holding: Holding = { orphans: [], answered: false };
    try {
      holding = await this.#context.holding(itemsOf(context.messages));
    } catch (error) {
      // The request must still be noted, or the next would restore what this one lost.
      warn(error);
    }
    return { ...context, messages: this.#conversation.sending(context.messages, holding) };
  }
}
