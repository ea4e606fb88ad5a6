import type { Bytes } from "./api.ts";

/** Why a call got no answer, as `ibid status` shows it. */
export type Cause = "unavailable" | "timeout" | "error";

export class ServiceError extends Error {
  readonly reason: Cause;

  constructor(reason: Cause, message: string) {
    super(message);
    this.reason = reason;
  }
}

export interface Answer {
  status: number;
  body: string;
}

/** The files of the journal for whole requests. No method throws. */
export interface JournalFiles {
  /** A file that is missing or cannot be read is empty. */
  read(name: string): string;
  /** Adds a line, and reports whether it is on the disk. */
  append(name: string, line: string): boolean;
}

/** What the client needs from a JavaScript runtime. Not every host has Node's APIs. */
export interface Platform {
  /** Without these, the journal ends with the process. */
  readonly journalFiles?: JournalFiles;
  /** Posts JSON to the service. Rejects with a ServiceError if no answer comes in time. */
  post(path: string, body: string, timeoutMs: number): Promise<Answer>;
  /** Runs `ibid start`, unless the service is a shared one. Rejects with a ServiceError if it may not, cannot or is late. */
  start(timeoutMs: number, flags: string[]): Promise<void>;
  /** Counts a call that got no answer. Never throws. */
  noteMiss(host: string, cause: Cause): void | Promise<void>;
  /** Whether redaction is on, so that nothing may pass unchecked. Never throws. */
  failsClosed(): boolean | Promise<boolean>;
  /** Makes `failsClosed` say this in every process with the same home. Never throws. */
  noteRedacting(on: boolean): void | Promise<void>;
  /** UTF-8, with half a surrogate pair kept as three bytes. */
  encode(text: string): Bytes;
  decode(bytes: Bytes): string;
  /** SHA-256 of the bytes that `encode` gives. */
  digest(text: string): Bytes | Promise<Bytes>;
}

/** Reads IBID_REDACT_ENABLED. A mistyped value counts as yes. */
export function wantsRedaction(value: string | null | undefined): true | undefined {
  return !["", "false", "0", "no", "off"].includes((value ?? "").trim().toLowerCase()) || undefined;
}
