import { expect, test } from "vitest";
import { readPacket } from "../../src/adlc/review/packet.ts";
import { parseTicket } from "../../src/adlc/tickets/ticket.ts";
import { readSettingsFile } from "../../src/automode/settings/file.ts";
import { SettingsFile } from "../../src/automode/settings/schema.ts";
import { readSettings } from "../../src/context/settings.ts";
import { createSandbox, repository } from "../support/sandbox.ts";
import { openSession } from "../support/session.ts";
import { codeBlocksOf, inlinesOf, PAGES, rowsOf } from "./pages.ts";

function readAsFile(text: string, read: (path: string) => unknown = readSettingsFile) {
  using sandbox = createSandbox({ git: false });
  return read(sandbox.write("example.json", text));
}

async function loadIntoPi(text: string) {
  await using session = await openSession({ settings: JSON.parse(text.replaceAll("/path/to/pi-tether", repository)) });
  const names = (await session.pi.send({ type: "get_commands" })).data.commands.map(({ name }) => name);
  expect(names).toContain("jobs");
  expect(names).not.toContain("automode");
  return names;
}

/** An example is for automode.json unless it has the telling field of another file. */
const OTHER_FILES = {
  title: (text: string) => parseTicket(JSON.parse(text), "the example"),
  review_packet: (text: string) => readAsFile(text, readPacket),
  packages: loadIntoPi,
};

const examples = PAGES.flatMap((page) => codeBlocksOf(page, "json").map((text, index) => [page, index + 1, text]));

test.each(examples)("%s: JSON example %i is accepted", async (_page, _number, text: string) => {
  const field = Object.keys(OTHER_FILES).find((name) => name in JSON.parse(text));
  expect(await (field ? OTHER_FILES[field](text) : readAsFile(text))).toBeTruthy();
});

test("the rules in running text are accepted", () => {
  const rules = PAGES.flatMap(inlinesOf).filter(
    ({ type, content }) => type === "code_inline" && /^\{ ?"(?:tool|text)":/.test(content),
  );
  expect(rules).not.toEqual([]);
  expect(() => readAsFile(`{"allowlist": [${rules.map(({ content }) => content)}]}`)).not.toThrow();
});

test("Automode's table has every setting, with its default", () => {
  const defaults = { enabled: true, ...SettingsFile.parse({}) };
  const rows = rowsOf("docs/automode.md").filter((row) => row.Field && row.Default);
  const isForUsers = (name: string) => !/^(?:version|classifier|disclosure.*)$/.test(name);
  expect(
    rows
      .flatMap((row) => row.Field.code)
      .filter(isForUsers)
      .sort(),
  ).toEqual(Object.keys(SettingsFile.shape).filter(isForUsers).sort());
  for (const { Field, Default } of rows.filter((row) => row.Default.code.length > 0))
    for (const [index, name] of Field.code.entries())
      expect(JSON.parse(Default.code[index] ?? Default.code[0]), name).toEqual(defaults[name]);
});

test("the startup context reads each variable of its table, whose default is right", () => {
  const rows = rowsOf("docs/startup-context.md").filter((row) => row.Variable);
  expect(rows).not.toEqual([]);
  for (const { Variable, Default } of rows) {
    const [name, value] = [Variable.code[0], Default.code.at(-1) ?? ""];
    expect(readSettings({ [name]: value }), name).toEqual(readSettings({}));
    expect(readSettings({ [name]: value === "0" ? "1" : "0" }), name).not.toEqual(readSettings({}));
  }
});
