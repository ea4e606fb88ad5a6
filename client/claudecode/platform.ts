import { Ibid } from "../js/ibid.ts";
import { type Answer, type Platform, ServiceError, wantsRedaction } from "../js/platform.ts";
import { chooseRemote, endpointOf, fromReplica, type Remote } from "../js/remote.ts";
import { Batches, type BatchFiles } from "./batches.ts";
import { binaryOf, bytesOf, fromBinary, toBinary } from "./bytes.ts";
import type { Engine, FetchInit } from "./engine.ts";

/** The host's file calls can neither append nor make a private folder. */
const appendByte = 'umask 077 && mkdir -p "$1" && printf . >>"$1/$2"';
const appendInput = 'umask 077 && mkdir -p "$1" && cat >>"$1/$2"';

export interface Connection {
  ibid: Ibid;
  batches: Batches;
}

/**
 * Makes the client from what `ibid install` wrote, which the environment overrides.
 * There is none if the work must be left to the classic hooks.
 */
export async function connect($: Engine): Promise<Connection | undefined> {
  const installed = JSON.parse(await $.fs.read(`${$.plugin.root}/ibid.json`)) as Remote & { home: string; binary: string };
  const remote = chooseRemote(
    { address: await $.env.get("IBID_ADDRESS"), token: await $.env.get("IBID_TOKEN"), ca: await $.env.get("IBID_CA") },
    installed,
  );
  if (remote.address && !(await fetchSuits($, remote))) return undefined;
  const home = (await $.env.get("IBID_HOME")) || installed.home;
  const binary = (await $.env.get("IBID_BIN")) || installed.binary;
  const timeoutMs = Math.ceil(Number(await $.env.get("IBID_TIMEOUT_MS")));
  const ibid = new Ibid(platformOf($, home, binary, remote), {
    host: "claude-code",
    profile: (await $.env.get("IBID_PROFILE")) || undefined,
    redact: wantsRedaction(await $.env.get("IBID_REDACT_ENABLED")),
    timeoutMs: timeoutMs > 0 ? timeoutMs : undefined,
  });
  return { ibid, batches: new Batches(batchFilesIn($, `${home}/sent`)) };
}

/** The folder is that of the journal for whole requests, which the service sweeps. */
function batchFilesIn($: Engine, folder: string): BatchFiles {
  return {
    read: (name) => $.fs.read(`${folder}/claude-code-${name}.jsonl`).catch(() => ""),
    append: async (name, line) => {
      const argv = ["sh", "-c", appendInput, "sh", folder, `claude-code-${name}.jsonl`];
      // If the disk refuses, this process still knows the batch.
      await $.process.run(argv, { stdin: `\n${line}\n`, timeoutMs: 2000 }).catch(() => undefined);
    },
  };
}

/** The host's fetch takes no CA, and nothing keeps it from a proxy or makes it verify. */
async function fetchSuits($: Engine, { ca }: Remote): Promise<boolean> {
  const proxies = await Promise.all([
    $.env.get("HTTPS_PROXY"),
    $.env.get("https_proxy"),
    $.env.get("HTTP_PROXY"),
    $.env.get("http_proxy"),
    $.env.get("ALL_PROXY"),
    $.env.get("all_proxy"),
  ]);
  if (proxies.some(Boolean) || (await $.env.get("NODE_TLS_REJECT_UNAUTHORIZED")) === "0") return false;
  return !ca || ca === (await $.env.get("NODE_EXTRA_CA_CERTS"));
}

async function post($: Engine, url: string, init: Omit<FetchInit, "method" | "redirect">): Promise<Answer> {
  const headers = { "content-type": "application/json", ...init.headers };
  const { status, text } = await $.http
    .fetch(url, { ...init, method: "POST", redirect: "manual", headers })
    .catch(failureWithin(init.timeoutMs));
  return { status, body: text };
}

function platformOf($: Engine, home: string, binary: string, remote: Remote): Platform {
  const failClosed = `${home}/fail-closed`;
  let socketPath = `${home}/http.sock`;
  return {
    post: async (path, body, timeoutMs) => {
      if (!remote.address) return post($, `http://localhost${path}`, { headers: {}, body, socketPath, timeoutMs });
      const { url, headers } = endpointOf(remote);
      return fromReplica(await post($, url.origin + path, { headers, body, timeoutMs }));
    },
    start: async (timeoutMs, flags) => {
      if (remote.address) return;
      const argv = [binary, "start", ...flags];
      const run = await $.process.run(argv, { env: { IBID_HOME: home }, timeoutMs }).catch(failureWithin(timeoutMs));
      if (run.exitCode !== 0) throw new ServiceError("unavailable", run.stderr.trim());
      // A long home has its socket elsewhere.
      socketPath = run.stdout.trim();
    },
    noteMiss: async (host, cause) => {
      const argv = ["sh", "-c", appendByte, "sh", `${home}/missed`, `${host}.${cause}`];
      await $.process.run(argv, { timeoutMs: 1000 }).catch(() => undefined);
    },
    failsClosed: () => $.fs.exists(failClosed).catch(() => false),
    noteRedacting: async (on) => {
      if (on === (await $.fs.exists(failClosed).catch(() => false))) return;
      const argv = on ? ["sh", "-c", appendByte, "sh", home, "fail-closed"] : ["rm", "-f", "--", failClosed];
      await $.process.run(argv, { timeoutMs: 1000 }).catch(() => undefined);
    },
    encode: (text) => btoa(toBinary(text)),
    decode: (bytes) => fromBinary(atob(bytes)),
    digest: async (text) => btoa(binaryOf(new Uint8Array(await crypto.subtle.digest("SHA-256", bytesOf(toBinary(text)))))),
  };
}

/** The host's errors have no code, so a timeout is known by when it comes. */
function failureWithin(timeoutMs: number): (error: unknown) => never {
  const late = Date.now() + timeoutMs * 0.9;
  return (error) => {
    throw new ServiceError(Date.now() >= late ? "timeout" : "unavailable", String(error));
  };
}
