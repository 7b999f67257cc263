// Says that it is ready, waits for its input to end, and appends: <dir> <name> <entries> [bytes in each].
import { text } from "node:stream/consumers";
import { appendEvidence } from "../../../src/adlc/evidence/append.ts";

const [dir, gate, count, bytes = "0"] = process.argv.slice(2);
console.log("ready");
await text(process.stdin);
for (let index = 0; index < Number(count); index++) {
  await appendEvidence(dir, { gate, data: { index, padding: "x".repeat(Number(bytes)) } });
}
