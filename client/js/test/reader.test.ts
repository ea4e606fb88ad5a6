import assert from "node:assert/strict";
import { test } from "node:test";
import { Ibid } from "../ibid.ts";
import { NodePlatform } from "../node.ts";
import { ServiceError } from "../platform.ts";
import { restore } from "../reader.ts";
import { deliver, held, lines, markerId, world } from "./world.ts";

const text = lines("alpha");

test("only what the live list holds is a source", async (t) => {
  const ibid = world(t).client();
  const reader = ibid.reader("s");
  assert.equal(await deliver(reader, "a", text, []), text);
  assert.equal(await deliver(reader, "b", text, []), text);
  const id = markerId(await deliver(reader, "c", text, [held("a", text)]));
  assert.equal((await ibid.expand({ id })).text.trimEnd(), text.trimEnd());
  assert.equal(await deliver(ibid.reader("s", "child"), "d", text, []), text);
  assert.equal(await deliver(reader, "e", text, [held("a", "cut by the host")]), text);
});

test("half a surrogate pair gets through, in text and in names", async (t) => {
  const w = world(t);
  const ibid = w.client();
  const reader = ibid.reader("s\ud800");
  const [high, low] = [lines("한 😀 \ud83d"), lines("한 😀 \ude00")];
  assert.equal(await deliver(reader, "a\udc00", high, []), high);
  const items = [held("a\udc00", high)];
  const folded = await deliver(reader, "b", `${high}new \udfff`, items);
  assert.ok(folded.endsWith("\nnew \udfff"));
  assert.equal((await ibid.expand({ id: markerId(folded) })).text.trimEnd(), high.trimEnd());
  assert.equal(await deliver(reader, "c", low, items), low);
  assert.deepEqual(w.missed(), {});
});

test("a message that is in the history twice is listed like any other", async (t) => {
  const w = world(t);
  const reader = w.client({ timeoutMs: 15_000 }).reader("s");
  const done = { kind: "assistant_message", text: "Done." };
  await reader.holds([done]);
  await reader.holds([done, done]);
  assert.deepEqual(w.missed(), {});
});

test("a history over 4 MB goes in small requests, and only once", async (t) => {
  const w = world(t);
  // Each text is also in its result's arguments, as for a write.
  const items = Array.from({ length: 60 }, (_, i) => lines(`file ${i}`, 2000)).flatMap((content, i) => [
    { kind: "tool_input", callId: `w${i}`, tool: "write", text: JSON.stringify({ content }) },
    { kind: "result", callId: `w${i}`, tool: "write", text: "Written.", args: { content } },
  ]);
  assert.ok(items.reduce((sum, item) => sum + item.text.length, 0) > 4 << 20);
  markerId(await deliver(w.client().reader("s"), "a", lines("file 59"), items));
  assert.ok(w.requests.every((body) => body.length < 1 << 20));

  w.requests.length = 0;
  markerId(await deliver(w.client().reader("s"), "b", lines("file 58"), items));
  assert.ok(w.requests.join("").length < 100_000, "a new process sent the texts again");
});

test("parallel results refer to the history, never to each other", async (t) => {
  const w = world(t);
  const reader = w.client().reader("s");
  const fresh = lines("beta");
  const results = await Promise.all(
    Array.from({ length: 12 }, (_, i) => deliver(reader, `c${i}`, i % 2 ? fresh : text, [held("a", text)])),
  );
  for (const [i, result] of results.entries()) i % 2 ? assert.equal(result, fresh) : markerId(result);
  assert.deepEqual(w.missed(), {});
});

test("orphans are named by the service, and without it", async (t) => {
  const w = world(t);
  w.run("start");
  const reader = w.client({ autoStart: false }).reader("s");
  const dollars = lines("$& $1");
  const source = held("a", dollars);
  const folded = held("b", await deliver(reader, "b", dollars, [source]));
  markerId(folded.text);
  assert.equal(restore(folded.text, await reader.holds([folded])), dollars);
  assert.deepEqual(await reader.holds([source, folded]), []);

  w.run("stop");
  assert.deepEqual(await reader.holds([source, folded, held("c", "more")]), []);
  assert.equal(restore(folded.text, await reader.holds([folded])), dollars);
});

test("an orphan inside a line is restored in place, also without the service", async (t) => {
  const w = world(t);
  w.run("start");
  const reader = w.client({ autoStart: false }).reader("s");
  const passage = text.replaceAll("\n", " ");
  const hit = `[2] (0.71) ${passage}and more`;
  const source = held("a", `[1] (0.83) ${passage}at last`);
  const folded = held("b", await deliver(reader, "b", hit, [source]));
  assert.match(folded.text, /^\[2\] \(0\.71\) .*\[ibid \d+: .*and more$/);
  assert.equal(restore(folded.text, await reader.holds([folded])), hit);
  assert.deepEqual(await reader.holds([source, folded]), []);

  w.run("stop");
  assert.deepEqual(await reader.holds([source, folded]), []);
  assert.equal(restore(folded.text, await reader.holds([folded])), hit);
});

test("a call that holds a marker is blocked", async (t) => {
  const reader = world(t).client().reader("s");
  const content = await deliver(reader, "b", text, [held("a", text)]);
  assert.match((await reader.check({ tool: "write", args: { content } }, {})).blockReason, /ibid marker/);
  assert.equal((await reader.check({ tool: "write", args: { content: text } }, {})).blockReason, undefined);
});

/** A client whose every request over `slow.over` bytes runs out of time. */
function slowClient(w, slow) {
  class Slow extends NodePlatform {
    post(path, body, timeoutMs) {
      if (body.length <= slow.over) return super.post(path, body, timeoutMs);
      slow.timeouts++;
      return Promise.reject(new ServiceError("timeout", "the service did not answer in time"));
    }
  }
  return new Ibid(new Slow({ home: w.home, binary: process.env.IBID_TEST_BIN }), { host: "test", timeoutMs: 60_000 });
}

const large = lines("large", 10_000);
const pile = Array.from({ length: 12 }, (_, i) => held(`p${i}`, lines(`pile ${i}`, 800)));
for (const [name, culprits, first] of [
  ["a large result", [held("big", large)], (reader) => deliver(reader, "big", large, [])],
  ["a large message", [{ kind: "user_message", text: large }]],
  ["large arguments", [{ ...held("big", "Written."), args: { content: large } }]],
  ["many texts", pile],
]) {
  test(`a timeout over ${name} is not repeated`, async (t) => {
    t.mock.timers.enable({ apis: ["Date"] });
    const slow = { over: 250_000, timeouts: 0 };
    const reader = slowClient(world(t), slow).reader("s");
    const items = [...culprits, held("a", text)];
    await (first ? first(reader) : reader.holds(items));
    for (const callId of ["b", "c"]) {
      t.mock.timers.tick(60_000);
      markerId(await deliver(reader, callId, text, items));
    }
    assert.equal(slow.timeouts, 1);
  });
}

test("a large text that the service knows is still a source after a timeout", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const slow = { over: Number.POSITIVE_INFINITY, timeouts: 0 };
  const reader = slowClient(world(t), slow).reader("s");
  const items = [held("a", lines("alpha", 2000))];
  await reader.holds(items);
  slow.over = 0;
  await reader.holds(items);
  slow.over = Number.POSITIVE_INFINITY;
  t.mock.timers.tick(60_000);
  markerId(await deliver(reader, "b", text, items));
});

test("a text that fits no context is never sent as evidence", async (t) => {
  const w = world(t);
  markerId(await deliver(w.client().reader("s"), "b", text, [held("big", "x".repeat(5_000_000)), held("a", text)]));
  assert.ok(w.requests.every((body) => body.length < 100_000));
});
