// The journal's files in Node. The folder, its limits and the form of a line are those of internal/local/sent.

import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { journalBytes, journalDays } from "./constants.ts";
import type { JournalFiles } from "./platform.ts";

const hourMs = 3_600_000;
const keepForMs = journalDays * 24 * hourMs;

export class JournalFolder implements JournalFiles {
  readonly #folder: string;
  #sweepAt = 0;

  constructor(home: string) {
    this.#folder = join(home, "sent");
  }

  read(name: string): string {
    try {
      return readFileSync(this.#path(name), "utf8");
    } catch {
      // The service's own record then decides.
      return "";
    }
  }

  append(name: string, line: string): boolean {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      // The first newline ends a line that a crash has left unfinished.
      appendFileSync(this.#path(name), `\n${line}\n`, { mode: 0o600, flush: true });
    } catch {
      return false;
    }
    if (Date.now() >= this.#sweepAt) this.#sweep();
    return true;
  }

  #path(name: string): string {
    return join(this.#folder, `plugin-${name}.jsonl`);
  }

  /** Removes the files that have expired, or that the folder has no room for. */
  #sweep(): void {
    this.#sweepAt = Date.now() + hourMs;
    try {
      const paths = readdirSync(this.#folder).map((name) => join(this.#folder, name));
      const files = paths.map((path) => ({ path, stats: statSync(path) }));
      let total = 0;
      for (const { path, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
        total += stats.size;
        if (total > journalBytes || Date.now() - stats.mtimeMs > keepForMs) rmSync(path, { force: true });
      }
    } catch {
      // What is missed goes the next time.
    }
  }
}
