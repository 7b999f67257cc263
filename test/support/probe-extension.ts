// /test-probe tells what Pi's process holds, once its garbage has been collected.
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export default (pi) =>
  pi.registerCommand("test-probe", {
    async handler(_args, ctx) {
      setFlagsFromString("--expose-gc");
      for (let pass = 0; pass < 3; pass++) await nextTurn(runInNewContext("gc")());
      const { heapUsed, external } = process.memoryUsage();
      const listeners = process.eventNames().reduce((sum, name) => sum + process.listenerCount(name), 0);
      ctx.ui.notify(JSON.stringify({ bytes: heapUsed + external, listeners }));
    },
  });
