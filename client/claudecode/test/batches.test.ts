import assert from "node:assert/strict";
import { test } from "node:test";

import { Batches } from "../batches.ts";

const said = (role, text) => ({ role, content: [{ type: "text", text }] });
const ran = (id) => [
  { role: "assistant", content: [{ type: "tool_use", id, name: "Bash", input: {} }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: "the whole text" }] },
];

test("a batch holds for a later fork, and not for one that left before it", async () => {
  const batches = new Batches({ read: async () => "", append: async () => {} });
  const trunk = [said("user", "Fix it."), ...ran("a"), ...ran("b"), said("assistant", "Done.")];
  const parent = [...trunk, said("user", "Now the tests.")];
  await batches.add("parent", { texts: new Map([[{ callId: "a" }, "retired"]]), voidsThinking: false }, parent, parent);
  const firstResult = async (session, messages) => (await batches.apply(session, messages))[2].content[0].content;

  assert.equal(await firstResult("parent", [...trunk, said("user", "The host has reworded it.")]), "retired");
  assert.equal(await firstResult("later", [...parent, said("user", "<system-reminder>"), ...ran("c")]), "retired");
  const earlier = [...trunk, said("user", "Try another way."), ...ran("d"), said("user", "Now the tests.")];
  assert.equal(await firstResult("earlier", earlier), "the whole text");
});
