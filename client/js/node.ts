import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Bytes } from "./api.ts";
import { postToSocket, SharedService } from "./http.ts";
import type { Options } from "./ibid.ts";
import { JournalFolder } from "./journalfiles.ts";
import { type Answer, type Cause, type Platform, ServiceError, wantsRedaction } from "./platform.ts";
import { chooseRemote, type Remote } from "./remote.ts";

/** Where ibid is. */
export interface Location extends Remote {
  /** The folder of ibid's state. Default: $IBID_HOME, then the platform's usual place. */
  home?: string;
  /** The ibid program. Default: $IBID_BIN, then "ibid" on the PATH. */
  binary?: string;
  /** Set to false if something else runs `ibid serve`. */
  autoStart?: boolean;
}

/** The options that the environment sets. */
export function optionsFromEnvironment(): Partial<Options> {
  const { IBID_PROFILE, IBID_REDACT_ENABLED, IBID_TIMEOUT_MS } = process.env;
  return {
    profile: IBID_PROFILE || undefined,
    redact: wantsRedaction(IBID_REDACT_ENABLED),
    timeoutMs: Number(IBID_TIMEOUT_MS) > 0 ? Number(IBID_TIMEOUT_MS) : undefined,
  };
}

/** What `ibid install` recorded, with what the environment overrides. */
export function overriddenByEnvironment(installed: Location): Location {
  const { IBID_HOME, IBID_BIN, IBID_ADDRESS, IBID_TOKEN, IBID_CA } = process.env;
  const remote = chooseRemote({ address: IBID_ADDRESS, token: IBID_TOKEN, ca: IBID_CA }, installed);
  return { home: IBID_HOME || installed.home, binary: IBID_BIN || installed.binary, ...remote };
}

function usualHome(): string {
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "ibid");
  const state = process.env.XDG_STATE_HOME ?? "";
  return join(isAbsolute(state) ? state : join(homedir(), ".local", "state"), "ibid");
}

const maxSocketPath = 100;

/** A long home has its socket elsewhere, as internal/local/home decides. */
function socketIn(home: string): string {
  const usual = join(home, "http.sock");
  if (Buffer.byteLength(usual) <= maxSocketPath) return usual;
  const user = process.getuid?.();
  const folder = `/tmp/ibid-${user}`;
  const found = lstatSync(folder, { throwIfNoEntry: false });
  if (!found?.isDirectory() || found.uid !== user || (found.mode & 0o777) !== 0o700) {
    throw new ServiceError("unavailable", `${folder} is not a private folder of this user`);
  }
  return join(folder, `${createHash("sha256").update(home).digest("hex").slice(0, 20)}-http.sock`);
}

const loneSurrogate = /(\p{Surrogate})/u;

function toBuffer(text: string): Buffer {
  if (!loneSurrogate.test(text)) return Buffer.from(text);
  const parts = text.split(loneSurrogate).map((part, i) => {
    const unit = part.charCodeAt(0);
    return i % 2 ? Buffer.from([0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)]) : Buffer.from(part);
  });
  return Buffer.concat(parts);
}

function fromBuffer(buffer: Buffer): string {
  let text = "";
  let start = 0;
  for (let at = buffer.indexOf(0xed); at >= 0; at = buffer.indexOf(0xed, at + 1)) {
    const [second = 0, third = 0] = buffer.subarray(at + 1, at + 3);
    if (second >> 5 === 0b101 && third >> 6 === 0b10) {
      text += buffer.toString("utf8", start, at) + String.fromCharCode(0xd000 | ((second & 0x3f) << 6) | (third & 0x3f));
      start = at + 3;
    }
  }
  return text + buffer.toString("utf8", start);
}

/** Reaches the user's own service over its unix socket, or else a shared one. */
export class NodePlatform implements Platform {
  readonly journalFiles: JournalFolder;
  readonly #home: string;
  readonly #binary: string | undefined;
  readonly #shared: SharedService | undefined;

  constructor(location: Location = {}) {
    this.#home = resolve(location.home || process.env.IBID_HOME || usualHome());
    this.journalFiles = new JournalFolder(this.#home);
    this.#binary = location.autoStart === false ? undefined : location.binary || process.env.IBID_BIN || "ibid";
    const { IBID_ADDRESS, IBID_TOKEN, IBID_CA } = process.env;
    const { address, token, ca } = location;
    const remote = chooseRemote({ address: address || IBID_ADDRESS, token: token || IBID_TOKEN, ca: ca || IBID_CA });
    this.#shared = remote.address ? new SharedService(remote) : undefined;
  }

  async post(path: string, body: string, timeoutMs: number): Promise<Answer> {
    return this.#shared ? this.#shared.post(path, body, timeoutMs) : postToSocket(socketIn(this.#home), path, body, timeoutMs);
  }

  start(timeoutMs: number, flags: string[]): Promise<void> {
    return new Promise((done, fail) => {
      if (this.#shared) return done();
      if (!this.#binary) return fail(new ServiceError("unavailable", `no service runs in ${this.#home}`));
      const options = { env: { ...process.env, IBID_HOME: this.#home }, timeout: timeoutMs };
      execFile(this.#binary, ["start", ...flags], options, (error, _stdout, stderr) => {
        if (error) return fail(new ServiceError(error.killed ? "timeout" : "unavailable", stderr.trim() || error.message));
        done();
      });
    });
  }

  noteMiss(host: string, cause: Cause): void {
    try {
      mkdirSync(join(this.#home, "missed"), { recursive: true, mode: 0o700 });
      appendFileSync(join(this.#home, "missed", `${host}.${cause}`), ".", { mode: 0o600 });
    } catch {
      // The count is not worth failing a tool call for.
    }
  }

  failsClosed(): boolean {
    return existsSync(join(this.#home, "fail-closed"));
  }

  noteRedacting(on: boolean): void {
    if (on === this.failsClosed()) return;
    const file = join(this.#home, "fail-closed");
    try {
      mkdirSync(this.#home, { recursive: true, mode: 0o700 });
      if (on) writeFileSync(file, "", { mode: 0o600 });
      else rmSync(file);
    } catch {
      // This process still knows.
    }
  }

  encode(text: string): Bytes {
    return toBuffer(text).toString("base64");
  }

  decode(bytes: Bytes): string {
    return fromBuffer(Buffer.from(bytes, "base64"));
  }

  digest(text: string): Bytes {
    return createHash("sha256").update(toBuffer(text)).digest("base64");
  }
}
