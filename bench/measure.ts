import { setTimeout as sleep } from "node:timers/promises";

/** One try. It is timed whole, unless it returns `{ ms }`, a time that it took itself. */
export type Attempt = () => unknown;
export type Timing = { median: number; p99: number };

export async function timed(step: () => unknown) {
  const startedAt = performance.now();
  await step();
  return { ms: performance.now() - startedAt };
}

export function summarize(samples: number[]): Timing {
  const sorted = samples.toSorted((one, other) => one - other);
  const at = (fraction: number) => sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))];
  return { median: at(0.5), p99: at(0.99) };
}

/** Takes the contenders in turn, in a rotating order, so that a noisy moment falls on all alike. */
export async function race<Name extends string>(
  contenders: Record<Name, Attempt>,
  { rounds = 200, warmUp = 5, pauseMs = 3 } = {},
) {
  const names = Object.keys(contenders) as Name[];
  const samples = names.map((): number[] => []);
  for (let round = -warmUp; round < rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const index = (turn + round + warmUp) % names.length;
      if (pauseMs > 0) await sleep(pauseMs);
      const startedAt = performance.now();
      const result = (await contenders[names[index]]()) as { ms?: number } | undefined;
      if (round >= 0) samples[index].push(result?.ms ?? performance.now() - startedAt);
    }
  }
  return Object.fromEntries(names.map((name, index) => [name, summarize(samples[index])])) as Record<Name, Timing>;
}

const show = (ms: number) =>
  ms < 0.1 ? `${(ms * 1000).toPrecision(3)} µs` : `${ms < 100 ? ms.toPrecision(3) : Math.round(ms)} ms`;

export function printTimings(work: string, timings: Record<string, Timing>) {
  console.log(`\n${work}`);
  for (const [name, { median, p99 }] of Object.entries(timings)) {
    console.log(`  ${name.padEnd(40)} median ${show(median).padStart(9)}   p99 ${show(p99).padStart(9)}`);
  }
}

/** Prints a figure beside its target. A miss makes the benchmark exit with 1. */
export function checkTarget(
  what: string,
  figure: number,
  target: { atLeast: number } | { atMost: number },
  unit = "×",
) {
  const met = "atLeast" in target ? figure >= target.atLeast : figure <= target.atMost;
  const bound = "atLeast" in target ? `at least ${target.atLeast}` : `at most ${target.atMost}`;
  console.log(
    `  ${met ? "met   " : "MISSED"} ${what}: ${Number(figure.toPrecision(3))}${unit} (target: ${bound}${unit})`,
  );
  if (!met) process.exitCode = 1;
}
