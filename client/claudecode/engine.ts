// The parts of Claude Code's hooks API that the module uses. The host publishes
// its types in no package.

/** A content block, as the Messages API spells it. */
export interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
  /** Of thinking, and of redacted thinking. */
  signature?: string;
  data?: string;
}

/** The body of a request to the model. */
export interface ModelRequest {
  model?: string;
  messages: Message[];
  tools?: { name?: string }[];
  context_management?: { edits?: { type: string; keep?: { value?: number } }[] };
  /** Set if the history is on the provider's server. */
  thread?: unknown;
}

export interface Message {
  role?: string;
  content: string | Block[];
}

/** A message as a compaction lists it. With its handle, the host's own copy stands. */
export interface Row {
  role: string;
  text: string;
  toolUses: { tool_use_id: string; tool: string; input: unknown }[];
  toolResults?: { tool_use_id: string; text: string; isError: boolean }[];
  handle?: string;
}

/** What the provider counted. A compaction's has neither of the last two. */
export interface HostUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  output_tokens: number;
  ephemeral_1h_input_tokens?: number;
  model?: string;
}

/** One request to the model, and its reply as it comes. */
export interface Step {
  model: string;
  agentId?: string;
}
export type StepStream = AsyncGenerator<unknown, { usage?: HostUsage | null }>;

export interface FetchInit {
  method: string;
  headers: Record<string, string>;
  body: string;
  socketPath?: string;
  redirect: "manual";
  timeoutMs: number;
}

/** What the host hands a hook as `$`. It reads the source to find these calls, so none may be aliased. */
export interface Engine {
  plugin: { root: string };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<unknown>;
  };
  fs: { read(path: string): Promise<string>; exists(path: string): Promise<boolean> };
  http: {
    fetch(url: string, init: FetchInit): Promise<{ status: number; text: string }>;
  };
  process: {
    run(
      argv: string[],
      init: { env?: Record<string, string>; stdin?: string; timeoutMs: number },
    ): Promise<{ exitCode: number; stdout: string; stderr: string }>;
  };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    model(): Promise<string>;
    messages(which: { as: "api"; agentId?: string }): Promise<Message[] | { deny: string }>;
    usage(): Promise<{ context: { window: number } }>;
  };
  tool: { register(spec: object): Promise<unknown> };
}

/** Each event's input and answer. */
export interface Events {
  "session.start": [object, unknown];
  "session.end": [object, unknown];
  "session.append": [{ message: Message; origin: { tool?: string }; agentId?: string }, unknown];
  "session.compact": [{ trigger: string; agentId?: string }, { messages?: Row[]; usage?: HostUsage }];
  "prompt.submit": [{ text: string; command?: object; isMeta?: true; turnId?: string }, unknown];
  "turn.complete": [{ agentId?: string }, unknown];
  "http.fetch": [{ url: string; init?: { body?: unknown } }, unknown];
  "tool.offer": [object, { isOffered: boolean }];
  "tool.call": [{ tool: string; tool_use_id?: string; agentId?: string; [argument: string]: unknown }, unknown];
}

export type Input<E extends keyof Events> = Events[E][0];
export type Answer<E extends keyof Events> = Promise<Events[E][1]>;
export type Next<E extends keyof Events> = (e: Input<E>) => Answer<E>;
type Hook<E extends keyof Events> = ($: Engine, e: Input<E>, next: Next<E>) => Answer<E>;

export interface On {
  (event: "turn.step", hook: ($: Engine, e: Step, next: (e: Step) => StepStream) => StepStream): unknown;
  <E extends keyof Events>(event: E, hook: Hook<E>): unknown;
  <E extends keyof Events>(event: E, matcher: object, hook: Hook<E>): unknown;
}
