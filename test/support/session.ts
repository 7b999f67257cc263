import { type PiOptions, startPi } from "./pi.ts";
import { createSandbox, type Sandbox } from "./sandbox.ts";
import { serveModel } from "./scripted-model.ts";

export interface SessionOptions extends PiOptions {
  files?: Record<string, string | Uint8Array>;
  git?: boolean;
  /** For Pi's settings.json. */
  settings?: object;
  /** Runs before Pi starts. */
  prepare?: (sandbox: Sandbox) => unknown;
}

/** A sandbox, a scripted model and a running Pi. Use with `await using`. */
export async function openSession(options: SessionOptions = {}) {
  await using owned = new AsyncDisposableStack();
  const sandbox = owned.use(createSandbox(options));
  const model = owned.use(await serveModel(sandbox, options.settings));
  await options.prepare?.(sandbox);
  const pi = owned.use(await startPi(sandbox, model, options));
  const moved = owned.move();
  return { sandbox, model, pi, [Symbol.asyncDispose]: () => moved.disposeAsync() };
}
