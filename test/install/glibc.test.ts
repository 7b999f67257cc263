import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { glibcNeededBy, isAboveFloor } from "../../scripts/glibc.js";
import { createSandbox } from "../support/sandbox.ts";

test("versions are compared with the floor as numbers", () => {
  expect([undefined, "2.3.4", "2.9", "2.28", "2.29", "2.100"].filter(isAboveFloor)).toEqual(["2.29", "2.100"]);
});

test("a library that calls something newer than the floor is caught", () => {
  using sandbox = createSandbox({ git: false });
  const source = sandbox.write(
    "new.c",
    "int gettid(void), getpid(void); int ids(void) { return gettid() + getpid(); }",
  );
  execFileSync("cc", ["-shared", "-fPIC", "-o", sandbox.path("new.so"), source]);
  expect(glibcNeededBy(sandbox.path("new.so"))).toBe("2.30");
});
