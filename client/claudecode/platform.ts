import { Ibid } from "../js/ibid.ts";
import { type Platform, ServiceError } from "../js/platform.ts";
import { binaryOf, bytesOf, fromBinary, toBinary } from "./bytes.ts";
import type { Engine } from "./engine.ts";

/** The host's file calls can neither append nor make a private folder. */
const appendByte = 'umask 077 && mkdir -p "$1" && printf . >>"$1/$2"';

/** Makes the client from what `ibid install` wrote, which the environment overrides. */
export async function connect($: Engine): Promise<Ibid> {
  const installed = JSON.parse(await $.fs.read(`${$.plugin.root}/ibid.json`)) as { home: string; binary: string };
  const home = (await $.env.get("IBID_HOME")) || installed.home;
  const binary = (await $.env.get("IBID_BIN")) || installed.binary;
  const timeoutMs = Math.ceil(Number(await $.env.get("IBID_TIMEOUT_MS")));
  return new Ibid(platformOf($, home, binary), {
    host: "claude-code",
    profile: (await $.env.get("IBID_PROFILE")) || undefined,
    redact: (await $.env.get("IBID_REDACT_ENABLED")) === "true" || undefined,
    timeoutMs: timeoutMs > 0 ? timeoutMs : undefined,
  });
}

function platformOf($: Engine, home: string, binary: string): Platform {
  let socketPath = `${home}/http.sock`;
  return {
    post: async (path, body, timeoutMs) => {
      const init = { method: "POST", headers: { "content-type": "application/json" }, body, socketPath, timeoutMs };
      const { status, text } = await $.http.fetch(`http://localhost${path}`, init).catch(failureWithin(timeoutMs));
      return { status, body: text };
    },
    start: async (timeoutMs) => {
      const run = await $.process.run([binary, "start"], { env: { IBID_HOME: home }, timeoutMs }).catch(failureWithin(timeoutMs));
      if (run.exitCode !== 0) throw new ServiceError("unavailable", run.stderr.trim());
      // A long home has its socket elsewhere.
      socketPath = run.stdout.trim();
    },
    noteMiss: async (host, cause) => {
      const argv = ["sh", "-c", appendByte, "sh", `${home}/missed`, `${host}.${cause}`];
      await $.process.run(argv, { timeoutMs: 1000 }).catch(() => undefined);
    },
    failsClosed: () => $.fs.exists(`${home}/fail-closed`).catch(() => false),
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
