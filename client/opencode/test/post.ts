// Posts to each path that the arguments name, and prints a line for each outcome.

import { NodePlatform } from "../../js/node.ts";

for (const path of process.argv.slice(2)) {
  const timeoutMs = path === "/hang" ? 200 : 60_000;
  const outcome = await new NodePlatform().post(path, "é".repeat(500_000), timeoutMs).then(
    ({ status, body }) => `${status} ${body.length}`,
    (error) => error.reason,
  );
  console.log(outcome);
}
