// Names each test that this machine could not run. With PI_TETHER_NO_SKIPS set, any skipped test fails the run.
// The value "unprivileged" excuses the tests tagged privileged, and "privileged" excuses all others.
// The switch is not CI, which hosted runners set for a plain `npm test` too.
import type { Reporter, TestCase, TestModule } from "vitest/node";

const isPrivileged = (test: TestCase) => test.tags.includes("privileged");

export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const { PI_TETHER_NO_SKIPS } = process.env;
    const isStrict = Boolean(PI_TETHER_NO_SKIPS);
    const skipped = modules
      .flatMap((module) => [...module.children.allTests("skipped")])
      .filter((test) => PI_TETHER_NO_SKIPS !== "privileged" || isPrivileged(test));
    // Tests that `-t` leaves out count as skipped too, and lack nothing.
    const named = skipped.filter((test) => isStrict || test.meta().lacks);
    for (const test of named) {
      const lacks = test.meta().lacks?.join(", ") ?? "nothing that it names";
      console.log(`Skipped for lack of ${lacks}: ${test.module.relativeModuleId} > ${test.fullName}`);
    }
    const isExcused = (test) => PI_TETHER_NO_SKIPS === "unprivileged" && isPrivileged(test);
    if (!isStrict || named.every(isExcused)) return;
    console.error("PI_TETHER_NO_SKIPS is set, so a skipped test is a failure.");
    process.exitCode = 1;
  }
}
