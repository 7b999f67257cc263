// Only the terminal has /reload, so RPC tests get this.
export default (pi) => pi.registerCommand("test-reload", { handler: (_args, ctx) => ctx.reload() });
