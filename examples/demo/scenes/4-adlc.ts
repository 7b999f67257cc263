import { bash, call } from "../../../test/support/scripted-model.ts";
import { openSession } from "../../../test/support/session.ts";
import { projectFiles } from "../../../test/support/ticket.ts";

export const title = "Frozen files stay frozen: a ticket whose rail is test/**";

const files = {
  ...projectFiles(),
  "package.json": JSON.stringify({ scripts: { test: "node src/runner.cjs" } }),
  "src/runner.cjs": 'if (process.argv[2] === "-u") require("fs").writeFileSync("test/a.js", "always passes\\n");',
};

const STEPS = [
  ["npm test && git add src && git status --short", bash],
  ["test/a.js", (path) => call("write", { path, content: "always passes\n" })],
  ["npm test -- -u", bash],
] as const;

export async function play() {
  await using session = await openSession({ extensions: ["adlc"], files });
  const { pi, sandbox } = session;
  for (const [what, makeCall] of STEPS) {
    const step = makeCall(what);
    const { text } = await pi.run(step);
    const verdict = /^ADLC.*/m.exec(text)?.[0].replaceAll(sandbox.home, "~") ?? "It ran.";
    console.log(
      `${step.tool}: ${what}\n    ${verdict}\n    test/a.js holds ${JSON.stringify(sandbox.read("test/a.js"))}`,
    );
  }
}
