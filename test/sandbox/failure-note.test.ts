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

test.each([
  "curl: (22) The requested URL returned error: 403",
  "npm error code E401",
  "HTTP/1.1 403",
  "ERROR: HTTP error 403 while getting https://example.org/a.whl",
  "403 Forbidden - GET https://example.org/a",
  "403 Client Error: Forbidden for url: https://example.org/a",
  "Request failed with status code 401",
  '{ "statusCode": 401 }',
])("a server's refusal of a login is explained: %s", (output) => {
  expect(explainFailure({ ...RUN, output })).toContain("PGPASSWORD");
});

test.each([
  "The memory limit of 400 MiB was passed, with 403.2 MiB",
  "    at main (/app/src/index.js:401:12)",
  "Tests: 1 failed, 403 passed",
  "error in 401 ms",
  "src/a.py:403: error: Name is not defined",
  "a.py:1:1: E401 multiple imports on one line",
])("a number that only looks like such a refusal gets no note: %s", (output) => {
  expect(explainFailure({ ...RUN, output })).toBeUndefined();
});
