import assert from "node:assert/strict";
import { test } from "node:test";
import { NodePlatform } from "../../js/node.ts";
import { fromBinary, toBinary } from "../bytes.ts";

test("text becomes the same bytes as in Node, and comes back", () => {
  for (const text of ["", "plain", "\ufeffé 한 😀", "half \ud83d\ufeff and \ude00", "\0\r\n", "😀".repeat(200_000)]) {
    assert.equal(btoa(toBinary(text)), new NodePlatform().encode(text));
    assert.equal(fromBinary(toBinary(text)), text);
  }
});
