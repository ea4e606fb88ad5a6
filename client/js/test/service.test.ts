import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deliver, held, lines, markerId, world } from "./world.ts";

const text = lines("alpha");
const repeat = (ibid, callId = "b") => deliver(ibid.reader("s"), callId, text, [held("a", text)]);

test("a home too long for a socket works, with auto-start or without", async (t) => {
  const w = world(t, "é".repeat(70));
  markerId(await repeat(w.client()));
  markerId(await repeat(w.client({ autoStart: false }), "c"));
});

test("any positive deadline works", async (t) => {
  const w = world(t);
  markerId(await repeat(w.client({ timeoutMs: 60_000.5 })));
  markerId(await repeat(w.client({ timeoutMs: Number.POSITIVE_INFINITY }), "c"));
});

test("without the program everything passes, and each miss is counted", async (t) => {
  const w = world(t);
  const ibid = w.client({ binary: join(w.home, "absent") });
  assert.equal(await repeat(ibid), text);
  assert.deepEqual(await ibid.reader("s").check({ tool: "write", args: {} }, {}), {});
  assert.deepEqual(await ibid.reader("s").prompt("hello", {}), {});
  const expansion = await ibid.expand({ id: "123456789012" });
  assert.ok(expansion.isError);
  assert.match(expansion.text, /repeat the tool call/);
  assert.deepEqual(w.missed(), { "test.unavailable": 4 });
});

test("an unknown id is an answer, not a miss", async (t) => {
  const w = world(t);
  assert.ok((await w.client().expand({ id: "123456789012" })).isError);
  assert.deepEqual(w.missed(), {});
});

test("a hung service is waited for once", async (t) => {
  const w = world(t);
  w.run("start");
  const { pid } = w.status();
  const ibid = w.client({ timeoutMs: 1500 });
  process.kill(pid, "SIGSTOP");
  try {
    assert.equal(await repeat(ibid), text);
    assert.equal(await repeat(ibid, "c"), text);
  } finally {
    process.kill(pid, "SIGCONT");
  }
  assert.equal(w.requests.length, 1);
  assert.deepEqual(w.missed(), { "test.timeout": 2 });
});

test("a killed service is started again", async (t) => {
  const w = world(t);
  const ibid = w.client();
  markerId(await repeat(ibid));
  process.kill(w.status().pid, "SIGKILL");
  markerId(await repeat(ibid, "c"));
});

for (const by of ["option", "config"]) {
  test(`redaction switched on by ${by} fails closed`, async (t) => {
    const w = world(t);
    if (by === "config") {
      mkdirSync(w.home);
      writeFileSync(join(w.home, "fail-closed"), "");
    }
    const reader = w.client({ autoStart: false, redact: by === "option" }).reader("s");
    const reply = await reader.transform({ tool: "read", blocks: ["hunter2", "hunter3"] }, () => []);
    assert.equal(reply.blocks.length, 2);
    assert.doesNotMatch(reply.blocks.join(), /hunter/);
    assert.ok(reply.dropCopies);
    assert.match((await reader.prompt("hunter2", {})).blockReason, /ibid doctor/);
    assert.match((await reader.check({ tool: "write", args: { text: "[ibid redacted: key]" } }, {})).blockReason, /placeholder/);
    assert.deepEqual(await reader.check({ tool: "write", args: { text: "plain" } }, {}), {});
  });
}
