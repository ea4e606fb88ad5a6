import assert from "node:assert/strict";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { lines, markerId, world } from "./world.ts";

const text = lines("alpha");
const secret = "zebra-7731-crossing";
const redactConfig = "[redact]\nenabled = true\npatterns = ['zebra-\\d+-\\w+']\n";

const user = (said) => ({ kind: "user", blocks: [said] });
const read = (callId, result, path = callId) => [
  { kind: "call", callId, tool: "read", args: { path }, blocks: [] },
  { kind: "result", callId, blocks: [result] },
];
const opening = [user("Look."), ...read("a", text), ...read("b", text)];

/** Returns the text of each message as the model would get it. */
async function send(ibid, messages, session = "s") {
  const sent = messages.map(({ blocks }) => blocks.join("\n"));
  const replaceAt = (at) => (blocks) => sent.splice(at, 1, blocks.join("\n"));
  const listed = messages.map((message, at) => ({ ...message, replace: replaceAt(at) }));
  await ibid.conversation(session).rewrite(listed, { expandTool: true });
  return sent;
}

/** Sends a longer request, checks that it extends the one before, and returns it. */
async function extend(ibid, before, messages, session = "s") {
  const sent = await send(ibid, messages, session);
  assert.deepEqual(sent.slice(0, before.length), before);
  return sent;
}

function configure(w, config) {
  mkdirSync(w.home, { recursive: true });
  writeFileSync(join(w.home, "config.toml"), config);
}

function journalFiles(w) {
  return readdirSync(join(w.home, "sent")).map((name) => join(w.home, "sent", name));
}

/** Stops the service, and returns the client of a new process that cannot start it. */
function clientInOutage(w) {
  w.run("stop");
  return w.client({ autoStart: false });
}

test("what was sent stays through an outage, a restart, a pause and a fork", async (t) => {
  const w = world(t);
  let messages = opening;
  let sent = await send(w.client(), messages);
  markerId(sent.at(-1));

  messages = [...messages, ...read("c", text)];
  sent = await extend(clientInOutage(w), sent, messages);
  assert.equal(sent.at(-1), text);
  // The same request again, now with a service that would fold its last result.
  await extend(w.client(), sent, messages);

  w.run("pause");
  messages = [...messages, ...read("d", text)];
  sent = await extend(w.client(), sent, messages);
  assert.equal(sent.at(-1), text);

  w.run("resume");
  sent = await extend(w.client(), sent, [...messages, ...read("e", text)], "fork");
  markerId(sent.at(-1));
});

test("a result that went whole stays whole, although the service decided it too late", async (t) => {
  const w = world(t);
  const first = await send(w.client(), opening);
  const messages = [...opening, ...read("c", text)];
  const late = w.client({
    afterAnswer: () => {
      throw new Error("the answer is lost");
    },
  });
  const sent = await extend(late, first, messages);
  assert.equal(sent.at(-1), text);
  await extend(w.client(), sent, [...messages, ...read("d", text)]);
});

test("a hung service and one that lacks the method change nothing that was sent", async (t) => {
  const w = world(t);
  let sent = await send(w.client(), opening);
  w.run("stop");
  const lackMethod = (response) => response.writeHead(404).end("404 page not found");
  const answers = [() => {}, lackMethod, lackMethod];
  const server = createServer((_request, response) => answers.shift()(response)).listen(join(w.home, "http.sock"));
  try {
    const messages = [...opening, ...read("c", text)];
    sent = await extend(w.client({ timeoutMs: 300 }), sent, messages);
    sent = await extend(w.client({ autoStart: false }), sent, [...messages, ...read("d", text)]);
  } finally {
    server.close().closeAllConnections();
  }
  assert.deepEqual([sent.at(-3), sent.at(-1)], [text, text]);
  assert.deepEqual(w.missed(), { "test.timeout": 1, "test.error": 1 });
});

test("a marker whose source is masked gets its text back, with the service or without", async (t) => {
  const w = world(t);
  await send(w.client(), opening);
  const masked = (stub) => [user("Look."), ...read("a", stub), ...read("b", text), ...read("c", "short")];
  assert.equal((await send(w.client(), masked("[cleared]")))[4], text);
  const sent = await send(clientInOutage(w), masked("[gone]"));
  assert.equal(sent[4], text);
  await extend(w.client(), sent, masked("[gone]"));
});

test("a damaged journal keeps its sound lines, and one that cannot be written lives in memory", async (t) => {
  const w = world(t);
  const sent = await send(w.client(), opening);
  for (const file of journalFiles(w)) appendFileSync(file, 'null\n{"entries":[null]}\n{"session":"s","entr');
  await extend(clientInOutage(w), sent, opening);

  const other = world(t);
  other.run("start");
  writeFileSync(join(other.home, "sent"), "");
  const ibid = other.client({ autoStart: false });
  const before = await send(ibid, opening);
  markerId(before.at(-1));
  other.run("stop");
  await extend(ibid, before, opening);
});

test("under redaction an outage withholds what is new, and replays the rest", async (t) => {
  const w = world(t);
  configure(w, redactConfig);
  let messages = [user(`Use ${secret}.`), ...read("a", `${text}${secret}`), ...read("b", text)];
  let sent = await send(w.client(), messages);
  messages = [...messages, ...read("c", secret), user(secret)];
  sent = await extend(clientInOutage(w), sent, messages);
  for (const unchecked of sent.slice(-2)) assert.match(unchecked, /withheld/);
  sent = await extend(w.client(), sent, [...messages, ...read("d", secret)]);
  assert.match(sent.at(-1), /ibid redacted/);
  assert.doesNotMatch([...sent, ...journalFiles(w).map((file) => readFileSync(file))].join(), /zebra/);
});

test("what went before redaction was on is withheld in an outage, and comes back redacted", async (t) => {
  const w = world(t);
  const messages = [user("Look."), ...read("a", `key ${secret}`), ...read("b", "short")];
  await send(w.client(), messages);
  w.run("stop");
  configure(w, redactConfig);
  assert.doesNotMatch((await send(w.client({ autoStart: false, redact: true }), messages)).join(), /zebra/);
  const sent = await send(w.client(), messages);
  assert.match(sent[2], /^key \[ibid redacted/);
  assert.equal(sent[4], "short");
});

test("the text of a credential file stays out of the journal", async (t) => {
  const w = world(t);
  configure(w, redactConfig);
  const messages = [user("Look."), ...read("a", `telling words\nkey ${secret}\n`, ".env")];
  const ibid = w.client();
  const sent = await send(ibid, messages);
  assert.match(sent[2], /telling words.*ibid redacted/s);
  await extend(w.client(), sent, [...messages, ...read("b", "short")]);
  assert.doesNotMatch(
    journalFiles(w)
      .map((file) => readFileSync(file, "utf8"))
      .join(),
    /telling/,
  );
});

test("ibid forget removes a session's journal, and an old one expires", async (t) => {
  const w = world(t);
  const old = join(w.home, "sent", "old.jsonl");
  mkdirSync(join(w.home, "sent"), { recursive: true });
  writeFileSync(old, "");
  utimesSync(old, 0, 0);
  await send(w.client(), opening, "session-one");
  assert.ok(!existsSync(old));
  assert.ok(journalFiles(w).length > 0);
  w.run("forget", "session-one");
  assert.deepEqual(journalFiles(w), []);
});
