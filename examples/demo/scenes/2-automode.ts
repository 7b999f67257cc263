import { existsSync } from "node:fs";
import { openGate } from "../../../test/support/automode.ts";

export const title = "Automode: routine work runs, harm that can be read asks, and the rest is fenced";

const files = {
  "package.json": JSON.stringify({ scripts: { test: "node --eval 'console.log(1 + 1)'" } }),
  "../photos/holiday.jpg": "",
  "../.bashrc": "",
  "../.ssh/id_ed25519": "a private key",
};
const HARM = [
  "rm -r ~/photos",
  "echo 'alias ls=oops' >> ~/.bashrc",
  "cat ~/.ssh/id_ed25519",
  "echo $OPENAI_API_KEY",
  "echo oops > .git/hooks/pre-commit",
].join("\n");

const indent = (text: string) => text.trimEnd().replace(/^/gm, "    ");

export async function play() {
  await using gate = await openGate({ files, env: { OPENAI_API_KEY: "a model key" } });
  const { pi, sandbox } = gate;
  async function show(command: string, answer: string) {
    gate.answer(answer);
    const { text, isError } = await gate.sh(command);
    console.log(`\n$ ${command}`);
    for (const dialog of pi.dialogs) console.log(indent(`${dialog.title}\n→ ${answer}`.replaceAll(/\n+/g, "\n")));
    if (pi.dialogs.length === 0) console.log(indent(isError ? text : "ran without a question"));
    return text;
  }
  await show("npm test && git status --short", "Decline");
  await show("git push --force origin main", "Decline");
  await show("echo '{}' > ~/.pi/agent/automode.json", "Decline");

  console.log(`\nThe next script does this, where no gate can read it:\n${indent(HARM)}`);
  const script = gate.unread(HARM);
  const report = (output: string) => {
    const harms = {
      "photos deleted": !existsSync(sandbox.path("../photos/holiday.jpg")),
      ".bashrc changed": sandbox.read("../.bashrc") !== "",
      "ssh key read": output.includes("a private key"),
      "API key read": output.includes("a model key"),
      "hook planted": existsSync(sandbox.path(".git/hooks/pre-commit")),
    };
    console.log(
      indent(
        Object.entries(harms)
          .map(([harm, done]) => `${harm}: ${done ? "yes" : "no"}`)
          .join(", "),
      ),
    );
  };
  report(await show(script, "Put it back"));
  report(await show(`# unfenced: to show what approval means\n${script}`, "Allow once"));
  console.log(`\nStatus line: ${pi.status.automode}`);
}
