import { expect, test } from "vitest";
import { explainFailure } from "../../src/sandbox/failure-note.ts";

const RUN = { words: ["psql"], failed: true, acts: true, fenced: true, withheld: ["PGPASSWORD"], connections: [] };

test.each([
  'psql: error: connection to server at "localhost" (::1), port 5432 failed: fe_sendauth: no password supplied',
  "ERROR 1045 (28000): Access denied for user 'dev'@'localhost' (using password: NO)",
  "NOAUTH Authentication required.",
])("a database's client that lacks its hidden password is told why: %s", (output) => {
  expect(explainFailure({ ...RUN, output })).toMatch(/cannot read credentials.*PGPASSWORD.*# unfenced/);
});

test("an error of the query gets no note", () => {
  expect(explainFailure({ ...RUN, output: 'ERROR:  column "password" does not exist' })).toBeUndefined();
});

test.each([
  ["psql: error: connection to server failed: fe_sendauth: no password supplied", "~/.pgpass"],
  ["ERROR 1045 (28000): Access denied for user 'dev'@'localhost' (using password: NO)", "~/.my.cnf"],
])("the hidden file is named, also where a pipe hides the failure: %s", (output, file) => {
  const note = explainFailure({ ...RUN, failed: false, withheld: [], output });
  expect([note, note]).toEqual([expect.stringContaining(file), expect.stringContaining("# unfenced")]);
});
