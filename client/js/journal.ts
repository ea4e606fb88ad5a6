// How each message of a whole request was sent. With this record, a request that the service
// does not answer still extends the one before. internal/local/sent keeps the same folder.

import type { Batch } from "./api.ts";
import { isByModel, type Message } from "./messages.ts";
import type { Platform } from "./platform.ts";

/** Bounds the entries that only memory has. */
const maxUnsaved = 10_000;

export interface Entry {
  /** Absent means that the message went as it is. */
  blocks?: string[];
  /** It went through redaction, so it may go again while redaction is on. */
  redacted?: boolean;
  /** The blocks only say that the text could not be redacted. */
  withheld?: boolean;
  /** The blocks must not be written to disk. */
  isPrivate?: boolean;
  /** It went with the request that ended with this message. */
  batch?: Batch;
}

/** A later entry outranks an earlier one for the same place. A withdrawn one leaves the place unknown. */
type StoredEntry = Entry & { place: string; withdrawn?: boolean };

/** Where a message's entry is. The place is a hash of the message and of all before it. */
interface Address {
  file: string;
  place: string;
}

export class Journal {
  readonly #platform: Platform;
  /** Private entries, and those that the disk would not take. */
  readonly #unsaved = new Map<string, Entry>();

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  /** Returns each message's entry, if it has one, and a function that records new ones by their position. */
  async open(session: string, messages: Message[]): Promise<Page> {
    const addresses = await this.#addressesOf(session, messages);
    const files = new Map<string, Map<string, Entry>>();
    const entries = addresses.map((address, at) => {
      const known = files.get(address.file) ?? this.#read(address.file);
      files.set(address.file, known);
      const entry = this.#unsaved.get(keyOf(address)) ?? known.get(address.place);
      return entry && fits(entry, messages[at]) ? entry : undefined;
    });
    const record = (sent: Map<number, Entry>, recordedUnder: string): void => {
      for (const file of files.keys()) {
        const changes = addresses.flatMap((address, at): [string, Entry][] => {
          const entry = sent.get(at);
          return entry && address.file === file && !isSame(entry, entries[at]) ? [[address.place, entry]] : [];
        });
        if (changes.length > 0) this.#write(file, recordedUnder, changes);
      }
    };
    return { entries, record };
  }

  /**
   * A file is named by the messages up to the model's first, so that a fork finds it. Many sessions
   * begin with the same prompt, so the messages before that go into a file of the session's own.
   */
  async #addressesOf(session: string, messages: Message[]): Promise<Address[]> {
    const addresses: Address[] = [];
    let file = await this.#hash(session);
    let place = "";
    const firstByModel = messages.findIndex(isByModel);
    for (const [at, { kind, callId, args, blocks }] of messages.entries()) {
      place = await this.#hash([place, kind, callId, args, blocks]);
      if (at === firstByModel) file = place;
      addresses.push({ file, place });
    }
    if (session) return addresses;
    // All conversations without an id would share that file. Until the model has spoken, nothing needs a record.
    return firstByModel < 0 ? [] : addresses.map((address) => ({ ...address, file }));
  }

  /** Journals on disk depend on this, so it must never change. The result is safe in a file's name. */
  async #hash(value: unknown): Promise<string> {
    const digest = await this.#platform.digest(JSON.stringify(value));
    return digest.slice(0, 28).replaceAll("+", "-").replaceAll("/", "_");
  }

  #read(file: string): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const lines = this.#platform.journalFiles?.read(file).split("\n") ?? [];
    for (const { place, withdrawn, ...entry } of lines.flatMap(entriesIn)) {
      if (withdrawn) entries.delete(place);
      else entries.set(place, entry);
    }
    return entries;
  }

  #write(file: string, session: string, changes: [string, Entry][]): void {
    const entries = changes.map(
      ([place, entry]): StoredEntry => (isSecret(entry) ? { place, withdrawn: true } : { place, ...entry }),
    );
    // "ibid forget" finds a session's files by this field.
    const isSaved = this.#platform.journalFiles?.append(file, JSON.stringify({ session, entries }));
    for (const [place, entry] of changes) {
      const key = keyOf({ file, place });
      this.#unsaved.delete(key);
      if (!isSaved || isSecret(entry)) this.#unsaved.set(key, entry);
    }
    for (const oldest of this.#unsaved.keys()) {
      if (this.#unsaved.size <= maxUnsaved) break;
      this.#unsaved.delete(oldest);
    }
  }
}

/** The journal's part for one request. */
export interface Page {
  entries: (Entry | undefined)[];
  record(sent: Map<number, Entry>, session: string): void;
}

function keyOf({ file, place }: Address): string {
  return `${file} ${place}`;
}

/** A line that a crash has left unfinished has no entries. */
function entriesIn(line: string): StoredEntry[] {
  try {
    return line ? (JSON.parse(line) as { entries: StoredEntry[] }).entries.filter((entry) => entry.place) : [];
  } catch {
    return [];
  }
}

/** The service would refuse every request that had a damaged entry. */
function fits({ blocks }: Entry, message: Message | undefined): boolean {
  if (blocks === undefined) return true;
  return Array.isArray(blocks) && blocks.length === message?.blocks.length && blocks.every(isText);
}

function isText(value: unknown): boolean {
  return typeof value === "string";
}

function isSecret(entry: Entry): boolean {
  return entry.isPrivate === true && entry.blocks !== undefined;
}

function isSame(entry: Entry, earlier: Entry | undefined): boolean {
  if (earlier === undefined || entry.batch !== earlier.batch) return false;
  return entry.blocks === earlier.blocks && !entry.redacted === !earlier.redacted;
}
