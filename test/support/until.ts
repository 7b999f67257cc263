import { setTimeout as sleep } from "node:timers/promises";

/** Waits for a fact that raises no event, and returns it. The deadline only bounds a failure. */
export async function until<Value>(look: () => Value | Promise<Value>, what: string | (() => string) = String(look)) {
  const deadline = Date.now() + 60_000;
  for (let pause = 2; Date.now() < deadline; pause = Math.min(pause * 2, 50)) {
    const found = await look();
    if (found) return found;
    await sleep(pause);
  }
  throw new Error(`Never happened: ${typeof what === "string" ? what : what()}`);
}
