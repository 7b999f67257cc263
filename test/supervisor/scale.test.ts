import { expect, test } from "vitest";
import { onBothBackends, startHost } from "./support.ts";

onBothBackends(() => {
  test("10,000 runs leak no descriptor, zombie or memory", { timeout: 300_000 }, async () => {
    const report = await startHost("many-runs", ["10000", "4"]).report();
    expect(report).toMatchObject({ succeeded: 10_000, leaked: 0, children: 0 });
    expect(report.grewBytes).toBeLessThan(1_000_000);
  });

  test("500 at once all settle", async () => {
    expect(await startHost("many-runs", ["500", "500"]).report()).toMatchObject({
      succeeded: 500,
      leaked: 0,
      children: 0,
    });
  });

  test("1 GiB of output needs bounded memory", async () => {
    const report = await startHost("flood").report();
    expect(report).toMatchObject({ bytes: 2 ** 30, ok: true });
    expect(report.peakMiB).toBeLessThan(300);
  });
});
