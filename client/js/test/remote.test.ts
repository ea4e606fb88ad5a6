// The server is scripted, to misbehave and to show what reaches it. The hosts' tests use a real one.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { NodePlatform } from "../node.ts";
import { chooseRemote } from "../remote.ts";
import { world } from "./world.ts";

const token = "s3cret";

/** Each request takes the next status and body from `script`. Status 0 drops the connection. */
async function shared(t) {
  const seen = [];
  const script = [];
  const server = createServer((request, response) => {
    seen.push({ port: request.socket.remotePort, authorization: request.headers.authorization });
    const [status, body = {}] = script.shift() ?? [200];
    if (!status) return request.socket.destroy();
    response.writeHead(status, { location: "/elsewhere" }).end(JSON.stringify(body));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const w = world(t);
  const address = `http://127.0.0.1:${server.address().port}`;
  const reader = (options = {}) => w.client({ address, token, binary: "/absent", ...options }).reader("s");
  return { ...w, seen, script, address, reader };
}

test("one connection serves every call", async (t) => {
  const s = await shared(t);
  const reader = s.reader({ token: ` ${token}\r\n` });
  for (let i = 0; i < 3; i++) await reader.prompt("hello", {});
  assert.deepEqual(s.seen, Array(3).fill({ port: s.seen[0].port, authorization: `Bearer ${token}` }));
  assert.deepEqual(s.missed(), {});
});

test("a process ends beside its kept connection, and uses no proxy", async (t) => {
  const [s, proxy] = [await shared(t), await shared(t)];
  const program = `import { NodePlatform } from "${import.meta.resolve("../node.ts")}"; await new NodePlatform().post("/", "{}", 60000);`;
  const env = { IBID_HOME: s.home, IBID_ADDRESS: s.address, NODE_USE_ENV_PROXY: "1", HTTP_PROXY: proxy.address };
  await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], { env, timeout: 50_000 });
  assert.deepEqual([s.seen.length, proxy.seen.length], [1, 0]);
});

test("a dying replica costs one more try", async (t) => {
  const s = await shared(t);
  const reader = s.reader();
  for (const death of [0, 503]) {
    s.script.push([death], [200, { blockReason: "answered" }]);
    assert.equal((await reader.prompt("hello", {})).blockReason, "answered");
  }
  s.script.push([503], [503], [503]);
  assert.deepEqual(await reader.prompt("hello", {}), {});
  assert.equal(s.script.length, 1);
  assert.deepEqual(s.missed(), { "test.unavailable": 1 });
});

test("a redirect is not followed", async (t) => {
  const s = await shared(t);
  s.script.push([307]);
  assert.deepEqual(await s.reader().prompt("hello", {}), {});
  assert.equal(s.seen.length, 1);
  assert.deepEqual(s.missed(), { "test.error": 1 });
});

test("bad settings send nothing, show no token, and fail open or closed", async (t) => {
  const s = await shared(t);
  const [secure, empty] = [s.address.replace("http", "https"), join(dirname(s.home), "empty.pem")];
  writeFileSync(empty, "");
  const cases = [
    [{ address: s.address.replace("http://", "") }, /must have the form/],
    [{ address: s.address.replace("//", `//me:${token}@`) }, /must have the form/],
    [{ address: "http://ibid.invalid" }, /plain text/],
    [{ token: `${token}\r\nX-Other: 1` }, /printable/],
    [{ address: secure, ca: `${empty}.absent` }, /ENOENT/],
    [{ address: secure, ca: empty }, /no certificate/],
  ];
  for (const [options, cause] of cases) {
    const platform = new NodePlatform({ address: s.address, token, ...options });
    await assert.rejects(platform.post("/", "{}", 60_000), ({ message }) => cause.test(message) && !message.includes(token));
    assert.deepEqual(await s.reader(options).prompt("hello", {}), {});
    assert.match((await s.reader({ ...options, redact: true }).prompt("hello", {})).blockReason, /withheld/);
  }
  assert.deepEqual(s.seen, []);
  assert.deepEqual(s.missed(), { "test.error": 2 * cases.length });
});

test("redaction holds for other processes until it is off", async (t) => {
  const s = await shared(t);
  for (const redacting of [true, false]) {
    s.script.push([200, { redacting }], [200], [401]);
    await s.reader().prompt("hello", {});
    await s.reader().check({ tool: "read" }, {});
    assert.equal("blockReason" in (await s.reader().prompt("hello", {})), redacting);
  }
});

test("the recorded token is for the recorded address", () => {
  const recorded = { address: "https://a", token, ca: "ca.pem" };
  assert.deepEqual(chooseRemote({ address: "" }, recorded), recorded);
  assert.deepEqual(chooseRemote({ token: "new" }, recorded), { ...recorded, token: "new" });
  assert.deepEqual(chooseRemote({ address: "https://b" }, recorded), { address: "https://b", token: undefined, ca: undefined });
  assert.deepEqual(chooseRemote({ address: "local" }, recorded), {});
});
