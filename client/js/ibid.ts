// The client that the JavaScript hosts' plugins share.

import type { Settings } from "./api.ts";
import * as constants from "./constants.ts";
import { Conversation } from "./conversation.ts";
import { Journal } from "./journal.ts";
import type { Platform } from "./platform.ts";
import { Reader } from "./reader.ts";
import { Refusal, Service } from "./service.ts";
import { count } from "./usage.ts";

/** Adding up many sessions takes longer than a hook may wait. */
const reportTimeoutMs = 60_000;
/** A reader that is dropped is only a cache: its next request lists the context again. */
const maxReaders = 256;

export interface Options {
  host: string;
  /** The folder that the agent works in, for reports by project. */
  project?: string;
  /** How long a hook may wait for the service, starting it included. Default: 2,000. */
  timeoutMs?: number;
  /** Overrides the profile in ibid's config. */
  profile?: string;
  /** Redacts secrets even if ibid's config does not. */
  redact?: boolean;
}

/** The JSON Schema of a tool's arguments. */
export type ToolSchema = {
  type: "object";
  properties: Record<string, { type: "string" | "integer"; description?: string }>;
  required: string[];
};

/** The tool that gives a marker's text back. */
export const expandTool = {
  name: constants.expandToolName,
  description: constants.expandToolDescription,
  inputSchema: JSON.parse(constants.expandToolSchema) as ToolSchema,
} as const;

export class Ibid {
  readonly #service: Service;
  readonly #settings: Settings;
  readonly #journal: Journal;
  readonly #readers = new Map<string, Reader>();

  constructor(platform: Platform, options: Options) {
    this.#service = new Service(platform, options.host, options.timeoutMs ?? constants.defaultTimeoutMs);
    this.#settings = { host: options.host, project: options.project, profile: options.profile, redact: options.redact };
    this.#journal = new Journal(platform);
  }

  /** Names the project, for a host that tells it only after loading the plugin. */
  workIn(project: string | undefined): void {
    this.#settings.project = project;
  }

  /** Tells of each call that got no answer. */
  onMiss(listener: (error: Error) => void): void {
    this.#service.onMiss = listener;
  }

  /** For a caller that has each whole request. Without a session, a conversation is known by its first messages. */
  conversation(session: string, context = "main"): Conversation {
    return new Conversation(this.#service, this.#journal, { session, context, settings: this.#settings });
  }

  /** Returns the JSON that `ibid report --json` writes. Unlike the other methods, it rejects. */
  async report(session: string): Promise<string> {
    const response = await this.#service.call("GetReport", { session }, Date.now() + reportTimeoutMs);
    return this.#service.platform.decode(response.json ?? "");
  }

  /** The same names give the same reader. */
  reader(session: string, context = "main"): Reader {
    const key = JSON.stringify([session, context]);
    const reader = this.#readers.get(key) ?? new Reader(this.#service, this.#settings, session, context);
    this.#readers.delete(key);
    this.#readers.set(key, reader);
    for (const oldest of this.#readers.keys()) {
      if (this.#readers.size <= maxReaders) break;
      this.#readers.delete(oldest);
    }
    return reader;
  }

  /** Whether redaction is on. A plugin that fails must then let nothing pass unchecked. It never rejects. */
  async failsClosed(): Promise<boolean> {
    return this.#settings.redact === true || (await this.#service.failsClosed());
  }

  /** Runs the expand tool on the model's arguments. It never rejects: an error is text for the model. */
  expand(args: unknown): Promise<{ text: string; isError: boolean }> {
    const { id, from_line, to_line, pattern } = (args ?? {}) as Record<string, unknown>;
    const request = {
      id: String(id ?? ""),
      fromLine: count(from_line),
      toLine: count(to_line),
      pattern: String(pattern ?? ""),
      fence: true,
      redact: this.#settings.redact,
    };
    return this.#service.attempt<{ text: string; isError: boolean }>(
      async (call) => ({
        text: this.#service.platform.decode((await call("Expand", request)).text ?? "") || constants.expandEmpty,
        isError: false,
      }),
      (error) => ({ text: error instanceof Refusal ? error.message : constants.expandUnanswered, isError: true }),
    );
  }
}
